"""A quick run of verification/calibration.py, on genes that are cheap to simulate."""

import dataclasses

import pytest

from verification.calibration import CASES, calibrate, failures


def quick(name):
    case = CASES[name]
    settings = dataclasses.replace(case.settings, ess=30, max_simulations=2000)
    return dataclasses.replace(case, settings=settings, most_mrna=8)


@pytest.mark.parametrize(
    ("name", "fits"),
    [("moments-100", 40), ("likelihood", 40), ("likelihood-matrix", 200), ("abc", 25)],
)
def test_ranks_are_uniform_and_intervals_cover(name, fits):
    assert failures(calibrate(quick(name), fits)) == []


@pytest.mark.parametrize("name", ["moments-100", "likelihood", "abc"])
def test_returning_the_prior_fails(name):
    assert "log_likelihood uneven" in failures(calibrate(quick(name), 25, "prior"))


@pytest.mark.parametrize(("name", "fits"), [("moments-100", 40), ("likelihood-matrix", 100)])
def test_halving_the_errors_fails(name, fits):
    assert "mrna_mean narrow" in failures(calibrate(quick(name), fits, "halved"))
