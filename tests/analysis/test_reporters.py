import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import cellnoise as cn
from cellnoise.analysis.reporters import two_reporter_noise
from cellnoise.cli.main import app
from verification.reporters import GENES, coverage


def test_the_command_gives_elowitzs_figures(shared):
    ran = CliRunner().invoke(app, ["reporters", str(shared / "data/elowitz2002/elowitz_fig3a.csv")])
    table = pd.read_csv(io.StringIO(ran.stdout)).set_index(["group", "quantity"])
    for strain, cells, figures in (
        ("D22", 284, [0.00662, 0.006546]),
        ("M22", 250, [0.003074, 0.002914]),
    ):
        rows = table.loc[strain].loc[["intrinsic_noise", "extrinsic_noise"]]
        assert rows["estimate"].tolist() == pytest.approx(figures, abs=5e-7)
        assert (rows["cells"] == cells).all()


@pytest.mark.parametrize(
    ("gene", "cells", "off_by"),
    [("noisy", 50, 2.5), ("noisy", 1000, 1.25), ("very noisy", 500, 2.5)],
)
def test_intervals_cover_the_exact_split_and_not_a_wrong_one(gene, cells, off_by):
    right, wrong = coverage(GENES[gene], cells, samples=500, factors=(1, off_by))
    assert right == pytest.approx(0.9, abs=0.045)
    assert wrong.max() < 0.6


@given(st.integers(0, 1000), st.floats(1e-6, 1e6))
def test_neither_brightness_nor_order_matters(seed, brightness):
    rng = np.random.default_rng(seed)
    values = rng.gamma(5, size=(40, 1)) * rng.gamma(9, size=(40, 2))
    table = two_reporter_noise(values)
    pd.testing.assert_frame_equal(table, two_reporter_noise(values[:, ::-1] * [brightness, 1]))
    assert ((table["low"] < table["estimate"]) & (table["estimate"] < table["high"])).all()


def test_identical_reporters_have_only_extrinsic_noise():
    table = cn.reporters(np.repeat(np.arange(1.0, 21) ** 2, 2).reshape(20, 2))
    np.testing.assert_allclose(table.iloc[[0, 3], 1:4], [[0] * 3, [1] * 3], atol=1e-12)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.arange(10.0).reshape(5, 2), "at least 10"),
        (-np.arange(40.0).reshape(20, 2), "mean above zero"),
        (np.ones((20, 2)), "must vary"),
        (np.eye(20, 2), "must vary"),
        (np.ones((20, 3)), r"\(cells, 2\)"),
    ],
)
def test_unusable_values(values, message):
    with pytest.raises(cn.InputError, match=message):
        cn.reporters(values)
