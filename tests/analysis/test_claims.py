import numpy as np
import pandas as pd
import pytest
from analysis.made_up import made_up_fit, made_up_result
from typer.testing import CliRunner

import cellnoise as cn
from cellnoise.analysis.claims import CLAIMS, judge_claims
from cellnoise.analysis.prior_sensitivity import prior_sensitivity
from cellnoise.cli.main import app
from cellnoise.model.parameters import ETAS

GENES = ["map", "cspE", "yiiU", "aceE", *(f"g{number}" for number in range(83))]


def study(true):
    """Runs that are built so that each of the paper's claims holds, or so that none does."""
    rng, main, no_lifetimes, one_state = np.random.default_rng(0), [], [], []
    sign = 1 if true else -1
    for number, gene in enumerate(GENES):
        mean, fano = rng.normal(size=2)
        trend = sign * (mean - fano)
        centres = {
            "k_on": np.exp(0.3 * trend) * 0.03,
            "k_off": np.exp(-0.3 * trend),
            "k_0": 0.7 if gene == "map" and true else np.exp(0.3 * trend) * (0.03 if true else 0.4),
            **{"k_1": 1, "k_2": 1, "d_1": 1, "d_2": np.exp(trend)},
            **dict.fromkeys(ETAS, np.exp(0.2 * trend) * (0.1 if true else 0.9)),
        }
        widths = dict.fromkeys(centres, 0.2) | dict.fromkeys(ETAS, 0.7 if true else 0.01)
        widths |= {"d_1": 0.01, "k_0": 0.9 if number % 2 else 0.4} if true else {"d_1": 2}
        widths |= {"k_2": 1 + number % 2} if not true else {}
        if true and number < 4:
            widths["k_1" if number < 2 else "k_2"] = 3 if number < 2 else 2
        white = rng.normal(size=(2000, len(centres)))
        white = np.linalg.qr(white - white.mean(axis=0))[0].T * np.sqrt(2000)
        draws = {
            name: centres[name] * np.exp(widths[name] * z) / np.exp(widths[name] * z).mean()
            for name, z in zip(centres, white, strict=True)
        }
        measured = {
            "mrna_mean": np.exp(0.3 * mean),
            "mrna_fano": np.exp(0.3 * fano),
            **{"protein_mean": 1 + number % 2, "protein_variance": 1 + number % 2},
            "correlation": rng.normal(0.1 if true else 0, 0.05),
        }
        status = "ok" if number < (86 if true else 80) else "unreachable"
        main.append(made_up_fit(gene, draws, measured, status=status, log_evidence=0.0))
        linked = {"d_1": draws["k_1"], "d_2": draws["k_2"]} if true else {}
        no_lifetimes.append(made_up_fit(gene, draws | linked))
        one_state.append(made_up_fit(gene, draws, log_evidence=-5.0 if true else -1.0))
    runs = {"main": main, "no-lifetimes": no_lifetimes, "one-state": one_state}
    return {role: made_up_result(fits) for role, fits in runs.items()}


@pytest.mark.parametrize(("true", "verdict"), [(True, "yes"), (False, "no")])
def test_every_claim_can_hold_and_can_fail(true, verdict):
    table = judge_claims({"made up": study(true)})
    assert len(table) == len(CLAIMS)
    assert table.loc[table["agrees"] != verdict, ["claim", "result"]].to_numpy().tolist() == []


def test_under_the_papers_preset_one_state_is_judged_by_its_tolerance():
    fits = [
        made_up_fit(gene, {"k_1": [1, 2]}, status=status, tolerance=tolerance)
        for gene, status, tolerance in [
            ("a", "ok", 0.1),
            ("b", "budget", 0.3),
            ("c", "budget", 0.5),
        ]
    ]
    result = made_up_result(fits, preset="paper")
    table = judge_claims({"paper": {"main": result, "one-state": result}})
    row = table[table["claim"].str.contains("one-state")].iloc[0]
    assert row["agrees"] == "yes"
    assert row["result"] == "1 of 3 reach 0.1 (a); the others stop at a median of 0.40"


def test_a_finding_has_moved_when_it_leaves_the_first_interval():
    first = pd.DataFrame({"gene": [*"abc"], "quantity": "k_0", "q05": 1, "q50": 2, "q95": 3})
    first["determined"] = [True, False, False]
    table = prior_sensitivity({"first": first, "other": first.assign(q50=[0.5, 2.5, 4])})
    found = table.loc[table["quantity"] == "k_0", ["median", "determined", "moved"]]
    assert found.to_numpy().tolist() == [[2, 1, 0], [2.5, 1, 2]]


def test_the_command_runs_resumes_and_keeps_out_of_other_folders(shared, tmp_path):
    source = shared / "data/taniguchi2010/TableS6.xls"
    options = "--genes map --ess 20 --max-simulations 4000 --jobs 1"
    arguments = ["reproduce", str(source), "-o", str(tmp_path), *options.split()]
    first = CliRunner().invoke(app, arguments, catch_exceptions=False)
    claims = pd.read_csv(tmp_path / "claims.csv", index_col=["claim", "setup"])["agrees"]
    # The independent reference posterior has k_0 above a half for map.
    assert claims["map alone has k_0 in the upper half", "paper"] == "yes"
    assert claims["d_1 is the stiffest parameter", "default"] == "yes"
    assert claims["The two main clusters differ in k_0", "paper"] == "not tested"
    assert (tmp_path / "figures/paper/cell_history.pdf").read_bytes().startswith(b"%PDF")

    again = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert again.stdout == first.stdout
    assert first.output.count("1 of 1 genes to fit") == again.output.count("0 of 1 genes to") == 8

    with pytest.raises(cn.InputError, match="not a reproduction's"):
        cn.reproduce(source, tmp_path / "figures")
    with pytest.raises(cn.InputError, match="not Table S6"):
        cn.reproduce(shared / "data/singer2014/singer_transcript_counts.csv", tmp_path / "new")
