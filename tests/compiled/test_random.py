"""Random draws on lanes, against the published generator and SciPy's laws."""

import numba
import numpy as np
import pytest
from scipy import stats

from cellnoise.compiled import random
from cellnoise.compiled.lanes import WIDTH, load, store

LEVEL = 1e-4


@numba.njit
def draws(key, rows):
    stream, state = random.start_stream(key), np.empty((4, WIDTH), np.uint32)
    for word in range(4):
        store(state, word, stream[word])
    bits, reals = np.empty((rows, WIDTH), np.uint32), np.empty((3, rows, WIDTH), np.float32)
    for row in range(rows):
        words, stream = random.bits(stream)
        store(bits, row, words)
    for row in range(rows):
        uniform, stream = random.uniform(stream, np.float32)
        exponential, stream = random.exponential(stream)
        normal, stream = random.normal(stream)
        for law, drawn in enumerate((uniform, exponential, normal)):
            store(reals, (law, row), drawn)
    return state, bits, reals


def xoshiro128_plus(s):
    """Blackman and Vigna's algorithm, a step at a time."""
    while True:
        yield (s[0] + s[3]) % 2**32
        shifted = (s[1] << 9) % 2**32
        s[2] ^= s[0]
        s[3] ^= s[1]
        s[1] ^= s[2]
        s[0] ^= s[3]
        s[2] ^= shifted
        s[3] = (s[3] << 11 | s[3] >> 21) % 2**32


def test_each_lane_is_xoshiro128_plus():
    state, bits, _ = draws(5, 100)
    for lane in range(WIDTH):
        plain = xoshiro128_plus(state[:, lane].tolist())
        assert bits[:, lane].tolist() == [next(plain) for _ in range(100)]


@pytest.mark.parametrize(("row", "law"), list(enumerate([stats.uniform, stats.expon, stats.norm])))
def test_continuous_laws_and_their_tails(row, law):
    drawn = draws(0, 125_000)[2][row].ravel().astype(float)
    tail = np.geomspace(1e-5, 1e-2, 7)
    chances = np.r_[0, tail, np.linspace(0.05, 0.95, 19), 1 - tail[::-1], 1]

    def p(scale):
        counts = np.histogram(law.cdf(drawn, scale=scale), chances)[0]
        return stats.chisquare(counts, len(drawn) * np.diff(chances)).pvalue

    assert p(1) > LEVEL > p(1.01)


def test_neighbouring_keys_and_lanes_are_unrelated():
    columns = np.hstack([draws(key, 10_000)[2][0] for key in range(4)])
    pairs = np.corrcoef(columns.T)[np.triu_indices(4 * WIDTH, 1)]
    assert abs(pairs).max() < 5 / 10_000**0.5
    firsts = np.array([draws(key, 1)[2][0, 0] for key in range(2000)])
    assert stats.kstest(firsts.ravel(), "uniform").pvalue > LEVEL


@numba.njit
def uniform_from(words):
    word, out = load(words, 0), np.empty((2, WIDTH), np.float32)
    stream = word, word, word, word ^ word
    store(out, 0, random.uniform(stream, np.float32)[0])
    store(out, 1, random.exponential(stream)[0])
    return out


def test_the_extreme_bits_give_neither_zero_nor_infinity():
    uniform, exponential = uniform_from(np.arange(-8, 8).astype(np.uint32))
    assert 0 < uniform.min() < uniform.max() < 1
    np.testing.assert_allclose(exponential, -np.log1p(-uniform.astype(float)), rtol=1e-6)


@numba.njit
def poisson(means, rows):
    stream, out = random.start_stream(0), np.empty((rows, WIDTH))
    for row in range(rows):
        drawn, stream = random.poisson(load(means, 0), stream)
        store(out, row, drawn)
    return out


MEANS = [1e-3, 0.1, 1, 5, 9.99, 10, 10.5, 14, 30, 100, 1e3, 1e5, 1e7, 1e9, 1e11]


def test_poisson_counts_with_another_mean_in_each_lane():
    zero, *columns = poisson(np.array([0, *MEANS]), 200_000).T
    assert not zero.any()

    def p(counts, mean):
        spread = np.floor(mean + mean**0.5 * np.linspace(-3, 3.5, 27))
        cuts = np.unique(spread.clip(0))
        observed = np.bincount(np.searchsorted(cuts, counts), minlength=len(cuts) + 1)
        expected = len(counts) * np.diff(stats.poisson.cdf(cuts, mean), prepend=0, append=1)
        return stats.chisquare(observed, expected).pvalue

    for counts, mean in zip(columns, MEANS, strict=True):
        assert (counts == np.floor(counts)).all()
        assert p(counts, mean) > LEVEL > p(counts, mean + 0.025 * mean**0.5), mean
