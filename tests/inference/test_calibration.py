"""A quick run of verification/calibration.py, on genes that are cheap to simulate."""

import dataclasses

import pytest

from verification.calibration import CASES, calibrate, failures


def quick(name):
    case = CASES[name]
    settings = dataclasses.replace(case.settings, ess=30, max_simulations=2000)
    return dataclasses.replace(case, settings=settings, mrna=(0.1, 8))


@pytest.mark.parametrize(
    ("name", "fits"),
    [
        ("moments-100", {"": 40, "prior": 25, "halved": 40}),
        ("likelihood", {"": 30, "prior": 25}),
        ("likelihood-matrix", {"": 200, "prior": 25, "halved": 100}),
        ("abc", {"": 25, "prior": 25}),
    ],
)
def test_ranks_are_uniform_and_intervals_cover_unlike_the_controls(name, fits):
    found = {each: failures(table) for each, table in calibrate(quick(name), fits).items()}
    assert found[""] == []
    assert "log_likelihood uneven" in found["prior"]
    if "halved" in fits:
        assert "mrna_mean narrow" in found["halved"]
