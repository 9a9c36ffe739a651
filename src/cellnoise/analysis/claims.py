"""The paper's claims about Table S6, each with a stated test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from cellnoise.analysis import judges
from cellnoise.analysis.survey import Fitted
from cellnoise.errors import InputError


@dataclass(frozen=True)
class Claim:
    """`judge` takes the results of the `runs`."""

    claim: str
    test: str
    judge: Callable[..., judges.Finding]
    runs: tuple[str, ...] = ("main",)


def judge_claims(setups: Mapping[str, Mapping[str, Fitted]]) -> pd.DataFrame:
    """A row for each claim under each setup that has the runs for it."""
    rows = []
    for claim in CLAIMS:
        for setup, runs in setups.items():
            if not runs.keys() >= set(claim.runs):
                continue
            try:
                agrees, result = claim.judge(*(runs[name] for name in claim.runs))
                verdict = "yes" if agrees else "no"
            except InputError as error:
                verdict, result = "not tested", str(error)
            rows.append((claim.claim, setup, verdict, result, claim.test))
    return pd.DataFrame(rows, columns=["claim", "setup", "agrees", "result", "test"])


_SIGNS = "Each rank correlation has the paper's sign at a false discovery rate of 0.05."
_NOISE = "eta_k_on eta_k_off"

CLAIMS = (
    Claim("86 of 87 genes converge", "All but at most one reach their posterior.", judges.converge),
    Claim(
        "k_0 and k_r are small for most genes",
        "Each has a posterior mean under 0.25 in over half of the genes.",
        judges.are_small,
    ),
    Claim(
        "k_0 and k_r fall as the Fano factor rises",
        _SIGNS,
        judges.expect(("mean", "k_0 k_r", "mrna_fano", -1)),
    ),
    Claim(
        "map alone has k_0 in the upper half",
        "No other posterior mean is over 0.5.",
        judges.map_alone,
    ),
    Claim("d_1 is the stiffest parameter", "By mean sloppiness over genes.", judges.stiffest),
    Claim("k_0 is the sloppiest rate", "By mean sloppiness over genes.", judges.sloppiest_rate),
    Claim(
        "Noise parameters are sloppier than rates",
        "By mean sloppiness over genes and parameters.",
        judges.noise_sloppier,
    ),
    Claim(
        "Most noise parameters are under 0.2",
        "Over half of those of the heaviest particles are.",
        judges.noise_limited,
    ),
    Claim(
        "Noise parameters correlate across genes' means, but not across heaviest particles",
        "Of 15 pairs, at least 8 are significantly positive in means, and at most 3 in particles.",
        judges.noise_correlated,
    ),
    Claim(
        "k_on rises with mean mRNA and falls with the Fano factor; k_off does the opposite",
        _SIGNS,
        judges.expect(
            ("mean", "k_on", "mrna_mean", 1),
            ("mean", "k_on", "mrna_fano", -1),
            ("mean", "k_off", "mrna_mean", -1),
            ("mean", "k_off", "mrna_fano", 1),
        ),
    ),
    Claim(
        "eta_k_on and eta_k_off rise with mean mRNA and fall with the Fano factor",
        _SIGNS,
        judges.expect(("mean", _NOISE, "mrna_mean", 1), ("mean variance", _NOISE, "mrna_fano", -1)),
    ),
    Claim(
        "d_2 rises with mean mRNA, falls with the Fano factor, and does not follow protein",
        _SIGNS,
        judges.expect(
            ("mean variance", "d_2", "mrna_mean", 1),
            ("mean variance", "d_2", "mrna_fano", -1),
            ("mean variance", "d_2", "protein_mean protein_variance", 0),
        ),
    ),
    Claim(
        "Without lifetimes, k_1 correlates with d_1, and k_2 with d_2",
        "Each pair's logarithms correlate above 0.3 in the posteriors of over half of the genes.",
        judges.rates_trade_off,
        ("no-lifetimes",),
    ),
    Claim(
        "yiiU with aceE, and cspE with map, cluster apart",
        "Each pair is one of four clusters by sloppiness.",
        judges.pairs_apart,
    ),
    Claim(
        "The two main clusters differ in k_0",
        "The largest two of four clusters differ most in its mean sloppiness.",
        judges.main_clusters,
    ),
    Claim(
        "The one-state model cannot explain the data",
        "For over half of the genes it misses the tolerance (paper), or loses by a Bayes factor"
        " of 10 (default).",
        judges.one_state_fails,
        ("one-state", "main"),
    ),
    Claim(
        "Not in the paper: the model predicts the unfitted mRNA–protein correlation",
        "The mean prediction is within three standard errors of the mean measurement.",
        judges.correlation_predicted,
    ),
)
