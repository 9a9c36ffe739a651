import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cellnoise.inference import tempering
from cellnoise.inference.mixture import Mixture
from cellnoise.inference.moves import Mover
from cellnoise.inference.posterior import Budget, effective_size, resample

WIDTH, MODES, SHARES = 0.05, np.array([-1.0, 1.5]), np.array([0.3, 0.7])


class TwoModes:
    """A standard normal base. The likelihood has two narrow modes in x, and ties y tightly to z."""

    def draw(self, n, rng):
        return rng.standard_normal((3, n))

    def evaluate(self, points):
        x, y, z = points
        modes = np.logaddexp(*(np.log(SHARES) + stats.norm.logpdf(x[:, None], MODES, WIDTH)).T)
        return stats.norm.logpdf(points).sum(axis=0), modes + stats.norm.logpdf(y - z, 0, 1e-4)


MASSES = SHARES * stats.norm.pdf(MODES, 0, np.hypot(1, WIDTH))


@pytest.fixture(scope="module")
def runs():
    return [
        tempering.sample(TwoModes(), 300, np.random.default_rng(s), Budget()) for s in range(20)
    ]


def test_evidence_and_mode_weights_match_their_closed_forms(runs):
    assert {run.status for run in runs} == {"ok"}
    evidence = np.log(MASSES.sum() * stats.norm.pdf(0, 0, np.sqrt(2)))
    assert np.mean([run.log_evidence for run in runs]) == pytest.approx(evidence, abs=0.12)
    x, y, _ = np.hstack([run.points for run in runs])
    assert (x > 0).mean() == pytest.approx(MASSES[1] / MASSES.sum(), abs=0.02)
    assert y.var() == pytest.approx(0.5, rel=0.05)


def test_ess_predicts_the_spread_between_seeds(runs):
    errors = np.array([run.points[1].mean() * np.sqrt(run.ess / 0.5) for run in runs])
    assert 0.4 < errors.std() < 1.5


def test_slow_moves_are_made_up_for_by_fresh_runs_with_an_honest_ess(monkeypatch):
    def five_steps(mover, start, power, *_, **__):
        return decorrelate(mover, start, power, 0, most_sweeps=5)

    def twenty():
        rngs = map(np.random.default_rng, range(20))
        return [tempering.sample(TwoModes(), 300, rng, Budget()) for rng in rngs]

    decorrelate = Mover.decorrelate
    monkeypatch.setattr(Mover, "decorrelate", five_steps)
    monkeypatch.setattr(Mover, "_jump", lambda *_: None)
    runs = twenty()
    assert {run.status for run in runs} == {"ok"}
    share = MASSES[1] / MASSES.sum()
    errors = [((run.points[0] > 0) @ run.weights - share) * np.sqrt(run.ess) for run in runs]
    assert 0.4 < np.sqrt(np.mean(np.square(errors)) / (share * (1 - share))) < 1.5
    monkeypatch.setattr(tempering, "MOST_RUNS", 1)
    assert {run.status for run in twenty()} == {"unconverged"}


def test_a_sampler_that_cannot_move_is_not_ok(monkeypatch):
    monkeypatch.setattr(Mover, "decorrelate", lambda self, start, *_, **__: start)
    found = tempering.sample(TwoModes(), 300, np.random.default_rng(0), Budget())
    assert found.status == "unconverged"
    assert found.ess < 10


def test_a_spent_budget_gives_a_status():
    found = tempering.sample(TwoModes(), 300, np.random.default_rng(0), Budget(seconds=-1))
    assert found.status == "budget"
    assert np.isnan(found.log_evidence)


def test_copies_of_a_draw_count_once():
    draws, weights = np.random.default_rng(0).standard_normal((1, 400)), np.ones(4000)
    copies = np.tile(draws, 10)
    assert effective_size(copies, weights, np.arange(4000) % 400) == pytest.approx(400, rel=0.01)
    assert effective_size(copies, weights, np.arange(4000)) == pytest.approx(4000, rel=0.01)


@given(st.lists(st.floats(0, 1e3), min_size=1, max_size=30).filter(lambda w: sum(w) > 1e-6))
def test_resampling_gives_each_particle_its_share_to_within_one(weights):
    weights = np.array(weights)
    chosen = resample(weights, 100, np.random.default_rng(0))
    counts = np.bincount(chosen, minlength=len(weights))
    assert np.abs(counts - 100 * weights / weights.sum()).max() <= 1 + 1e-9


def test_a_mixtures_draws_follow_its_density():
    rng = np.random.default_rng(0)
    points = rng.standard_normal((3, 500)) * [[1], [2], [0.5]]
    points[1] += points[0] ** 2
    mixture = Mixture.around(points[:, :3], np.ones(3)).refitted(points, np.ones(500), steps=4)
    drawn = mixture.draw(100_000, rng)
    weights = stats.norm.pdf(drawn, 0, 0.7).prod(axis=0) / mixture.densities(drawn).sum(axis=0)
    assert weights.mean() == pytest.approx(1, abs=0.03)
