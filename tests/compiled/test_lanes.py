"""Lanes against NumPy. The kernels here are not cached, so they follow every edit."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cellnoise.compiled import functions, lanes
from cellnoise.compiled.jit import kernel
from cellnoise.compiled.lanes import WIDTH, load, store


@numba.njit
def elementary(x, positive):
    out = np.empty((4, len(x)), x.dtype)
    for at in range(0, len(x), WIDTH):
        store(out, (0, at), functions.exp2(load(x, at)))
        store(out, (1, at), functions.expm1(load(x, at)))
        store(out, (2, at), functions.log(load(positive, at)))
        store(out, (3, at), functions.log1p(load(out, (1, at)) * 0.999))
    return out


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 1.5e-6), (np.float64, 3e-14)])
def test_elementary_functions_keep_their_relative_precision(dtype, rtol):
    sizes = np.r_[np.geomspace(1e-30, 10, 4000), np.linspace(1e-3, 10, 4000)]
    x = np.r_[sizes, -sizes].astype(dtype)
    positive = np.r_[np.geomspace(1e-37, 1e37, 8000), np.linspace(0.5, 2, 8000)].astype(dtype)
    found = elementary(x, positive)
    exactly = [row.astype(np.float64) for row in (x, x, positive, found[1] * dtype(0.999))]
    for row, function, given_ in zip(
        found, (np.exp2, np.expm1, np.log, np.log1p), exactly, strict=True
    ):
        np.testing.assert_allclose(row, function(given_), rtol=rtol, err_msg=function.__name__)


@pytest.mark.parametrize(("dtype", "floor"), [(np.float32, 6e-16), (np.float64, 1e-123)])
def test_exponentials_stop_short_of_subnormal_numbers(dtype, floor):
    found = elementary(np.full(WIDTH, -1e30, dtype), np.ones(WIDTH, dtype))
    assert floor / 2 < found[0].min() <= found[0].max() < floor
    assert (found[1] == -1).all()
    assert (found[2] == 0).all()


@numba.njit
def arithmetic(left, right):
    a, b, out = load(left, 0), load(right, 0), np.empty((6, WIDTH))
    store(out, 0, (2 - a) / (lanes.absolute(b) + 1))
    store(out, 1, lanes.where((a < b) ^ ~(b >= 0), -a, 3))
    store(out, 2, functions.maximum(a, b) - functions.minimum(a, 1))
    store(out, 3, lanes.floor(a) + lanes.sqrt(lanes.absolute(b)))
    store(out, 4, lanes.convert(lanes.convert(a, np.float32), np.float64))
    store(out, 5, lanes.full(1.0) * lanes.count((a <= b) & (a > 0) | (b > 50)))
    return out


@given(*[arrays(float, WIDTH, elements=st.floats(-100, 100))] * 2)
def test_arithmetic(a, b):
    expected = [
        (2 - a) / (abs(b) + 1),
        np.where((a < b) ^ ~(b >= 0), -a, 3),
        np.maximum(a, b) - np.minimum(a, 1),
        np.floor(a) + np.sqrt(abs(b)),
        a.astype(np.float32),
        np.full(WIDTH, ((a <= b) & (a > 0) | (b > 50)).sum()),
    ]
    np.testing.assert_array_equal(arithmetic(a, b), expected)


@numba.njit
def expand_and_compress(chosen, queue):
    mask, out = load(chosen, 0) > 0, np.zeros((2, WIDTH))
    store(out, 0, lanes.load_into(queue, 3, mask, lanes.full(-1.0)))
    lanes.store_from(out, 1, mask, load(queue, 0))
    return out


@given(arrays(bool, WIDTH))
def test_masked_lanes_take_and_give_consecutive_entries(mask):
    queue = np.arange(1.0, 2 * WIDTH)
    expected = np.array([np.full(WIDTH, -1.0), np.zeros(WIDTH)])
    expected[0, mask], expected[1, : mask.sum()] = queue[3:][: mask.sum()], queue[:WIDTH][mask]
    np.testing.assert_array_equal(expand_and_compress(mask.astype(float), queue), expected)


@numba.njit
def room(columns):
    return lanes.padded(columns), lanes.aligned_rows(columns, np.float32)


@given(st.integers(1, 70))
def test_padding_and_alignment(columns):
    table = np.arange(2.0 * columns).reshape(2, columns)
    padded, rows = room(columns)
    assert columns <= padded < columns + WIDTH
    assert (padded % WIDTH, rows.ctypes.data % 64, rows.shape) == (0, 0, (columns, WIDTH))
    expected = np.pad(table, [(0, 0), (0, padded - columns)], mode="edge")
    np.testing.assert_array_equal(lanes.widened(table), expected)


def test_a_kernel_runs_where_no_cache_can_be_kept():
    nowhere = eval("lambda x: 2 * x")  # like a read-only home, it leaves Numba no folder
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(nowhere)
    assert kernel(nowhere)(21) == 42
