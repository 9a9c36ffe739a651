import numpy as np
import pytest

import cellnoise as cn
from cellnoise.simulation.history import simulate_history

RATES = {"k_on": 0.1, "k_off": 0.3, "k_0": 0.05, "k_1": 2, "k_2": 1, "d_1": 0.2, "d_2": 0.1}


@pytest.mark.parametrize(
    ("preset", "more"),
    [
        ("default", {"eta_k_1": 0.5, "maturation_time": 8}),
        ("default", {"k_off": 0}),
        ("paper", {"eta_k_1": 1.0}),
    ],
)
def test_histories_end_as_the_snapshot_simulator_does(preset, more):
    parameters, rng = cn.Parameters(**RATES | more), np.random.default_rng(0)
    histories = [simulate_history(parameters, rng=rng, preset=preset) for _ in range(2000)]
    counts = np.array([(each.mrna, each.protein) for each in histories], float)

    def largest_z(parameters):
        cells = cn.simulate(parameters, 50_000, rng=1, preset=preset, threads=1)
        ours, theirs = (np.c_[c, c**2] for c in (counts, np.c_[cells.mrna, cells.protein]))
        return abs((ours.mean(0) - theirs.mean(0)) / ours.std(0) * np.sqrt(len(ours))).max()

    assert largest_z(parameters) < 3.5
    assert largest_z(cn.Parameters(**RATES | more | {"k_2": 1.2})) > 3.5


def test_without_a_leak_mrnas_are_born_only_while_the_promoter_is_active():
    history = simulate_history(cn.Parameters(**RATES | {"k_0": 0}), duration=500, rng=0)
    assert len(history.births) > 100
    assert history.active[np.searchsorted(history.times, history.births) - 1].all()


def test_a_history_too_long_to_draw_is_refused():
    with pytest.raises(cn.InputError, match="duration under"):
        simulate_history(cn.Parameters(**RATES), duration=1e7)
