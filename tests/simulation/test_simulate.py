"""Seeds, threads, memory and errors."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellnoise as cn
from cellnoise.model.parameters import ETAS, RATES
from cellnoise.options import PRESETS
from verification.simulator import BASE, events

GENE = cn.Parameters(**BASE, eta_k_1=0.3)


def table(*arguments, **options):
    cells = cn.simulate(*arguments, **options)
    return np.array([cells.mrna, cells.protein])


@pytest.mark.parametrize("preset", PRESETS)
def test_a_seed_gives_the_same_cells_with_any_number_of_threads(preset):
    one, *others = (table(GENE, 50_001, rng=7, preset=preset, threads=n) for n in (1, 2, 5, None))
    assert all(np.array_equal(one, other) for other in others)
    assert not np.array_equal(one, table(GENE, 50_001, rng=8, preset=preset))


def test_a_generator_is_advanced():
    rng = np.random.default_rng(0)
    assert np.array_equal(table(GENE, rng=rng), table(GENE, rng=0))
    assert not np.array_equal(table(GENE, rng=rng), table(GENE, rng=0))


def test_cells_are_independent_across_lanes_and_blocks():
    protein = cn.simulate(GENE, 200_000, rng=0).protein
    for lag in 1, 2, 15, 16, 17, 1024, 2048:
        assert abs(np.corrcoef(protein[lag:], protein[:-lag])[0, 1]) < 4 / 200_000**0.5


@given(st.integers(1, 2100), st.integers(1, 2), st.sampled_from(PRESETS))
def test_every_cell_is_filled(n_cells, reporters, preset):
    gene = cn.Parameters(k_1=100, k_2=1, d_1=1, d_2=1)
    counts = table(gene, n_cells, rng=n_cells, reporters=reporters, preset=preset)
    assert counts.dtype == np.int64
    assert counts.shape == (2, n_cells, 2)[: 1 + reporters]
    assert 35 < counts.min() <= counts.max() < 175


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("silent", [{"k_1": 0}, {"k_on": 0, "k_0": 0}])
def test_a_silent_gene_makes_nothing(silent, preset):
    assert not table(cn.Parameters(**BASE | silent, eta_k_1=0.5), rng=0, preset=preset).any()


@given(
    st.lists(st.floats(-13, 13), min_size=6, max_size=6),
    st.lists(st.sampled_from([0, 0, 0.3, 1, 3]), min_size=6, max_size=6),
    st.sampled_from(PRESETS),
)
def test_any_rates_give_counts_or_an_error_that_names_one(logs, etas, preset):
    given = dict(zip(RATES + ETAS, [*10 ** np.array(logs), *etas], strict=True))
    try:
        gene = cn.Parameters(**given)
        cheap = events(gene, preset) < 1e4
        counts = table(gene, 20 if cheap else 10**8, rng=0, preset=preset)
    except cn.InputError as error:
        assert str(error).startswith(RATES)
    else:
        assert 0 <= counts.min() <= counts.max() < 1e18


def test_memory_follows_cells_and_not_events():
    def peak(k_1, n_cells):
        tracemalloc.start()  # it sees Numba's arrays too
        cn.simulate(cn.Parameters(k_1=k_1, d_1=1), n_cells, rng=0, threads=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1, 1)
    assert peak(1e5, 100) < peak(1, 100) + 30_000
    assert 16e6 < peak(1, 10**6) < 17e6


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf, "fast"])
@pytest.mark.parametrize("name", [*RATES, *ETAS, "k_0", "maturation_time"])
def test_an_impossible_parameter_is_named(name, bad):
    with pytest.raises(cn.InputError, match=f"^{name} must"):
        cn.Parameters(**BASE | {name: bad})


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"k_1": 1e9}, {}, "k_1 is too high"),
        ({"k_2": 1e11}, {}, "k_2 is too high"),
        ({"k_on": 1e8, "k_off": 1e9}, {}, "k_on is too high"),
        ({"k_on": 1e9, "k_off": 1e8}, {"preset": "paper"}, "k_off is too high"),
        ({"d_2": 1e-9, "k_2": 1e-3}, {}, "beside d_2"),
        ({"k_1": 1e4}, {"n_cells": 10**8}, "n_cells too large"),
        ({"d_1": 0}, {}, "d_1 must be above zero"),
        ({"k_0": 2}, {}, "k_0 must be at most 1"),
        ({"eta_d_1": 10}, {}, "eta_d_1 must be at most"),
        ({"maturation_time": 1e9}, {}, "maturation_time must"),
        ({"d_2": None}, {}, "k_2 needs d_2"),
        ({"k_off": None}, {}, "both k_on and k_off"),
        ({"k_r": 0.5, "k_f": 1}, {}, "not both pairs"),
        ({}, {"n_cells": 0}, "n_cells must be between"),
        ({}, {"n_cells": 10**12}, "n_cells must be between"),
        ({}, {"n_cells": 2.5}, "n_cells must be a whole"),
        ({}, {"alleles": 0}, "alleles must"),
        ({}, {"reporters": 3}, "reporters must"),
        ({}, {"threads": 0}, "threads must"),
        ({}, {"preset": "papr"}, "Did you mean 'paper'"),
    ],
)
def test_unusable_requests_are_refused(change, options, message):
    with pytest.raises(cn.InputError, match=message):
        cn.simulate(cn.Parameters(**BASE | change), **options)
