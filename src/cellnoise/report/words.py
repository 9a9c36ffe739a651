"""The report's words for quantities, units and numbers."""

import math
from collections.abc import Sequence

RATE_NAMES = {
    "k_on": "promoter activation",
    "k_off": "promoter inactivation",
    "k_1": "transcription",
    "k_2": "translation",
    "d_1": "mRNA decay",
    "d_2": "protein decay",
}
SOURCES = RATE_NAMES | {"size": "cell size"}
SPECIES = {"mrna": "mRNA", "protein": "protein"}

QUANTITIES = {
    "mrna_mean": "mRNA mean",
    "mrna_noise": "mRNA CV² beyond Poisson",
    "burst_frequency": "Burst frequency",
    "burst_size": "Burst size",
    "mrna_extrinsic_fraction": "Extrinsic part of mRNA variance",
    "protein_extrinsic_fraction": "Extrinsic part of protein variance",
    "mrna_size_fraction": "mRNA variance from cell size",
    **{rate: f"Rate of {name}" for rate, name in RATE_NAMES.items()},
    "k_r": "Fraction of time active",
    "k_f": "Frequency of switches",
    "k_0": "Leak",
    **{f"eta_{rate}": f"CV of {name}" for rate, name in RATE_NAMES.items()},
    **{
        f"{species}_share_{rate}": f"Share of {name} in extrinsic {spelled} variance"
        for species, spelled in SPECIES.items()
        for rate, name in SOURCES.items()
    },
}
"""In the order in which the report lists them."""

MAIN = [name for name in QUANTITIES if name != "k_on" and "_share_" not in name]
"""Without the shares, and without k_on, which is there as burst frequency."""

STATISTICS = {
    "mrna_mean": "mRNA mean",
    "mrna_fano": "mRNA Fano factor",
    "protein_mean": "protein mean",
    "protein_variance": "protein variance",
    "correlation": "mRNA–protein correlation",
    "mrna_lifetime": "mRNA lifetime",
    "protein_lifetime": "protein lifetime",
    "protein_fano": "protein Fano factor",
    "protein_cv2": "protein CV²",
    "zero_fraction": "fraction of empty cells",
    "histogram_distance": "histogram's shape",
}
UNITS = {"1/min": "per min", "d_1": "per mRNA lifetime", "mRNA": "mRNAs"}

STATUSES = {
    "no-data": "had no usable data",
    "unreachable": "lay beyond the reach of the model and its priors",
    "budget": "ran out of budget",
    "unconverged": "did not converge",
    "error": "failed with an error",
    "crashed": "crashed",
    "timeout": "timed out",
}


def label(quantity: str) -> str:
    return QUANTITIES.get(quantity, quantity)


def statistic(name: str) -> str:
    return STATISTICS.get(name, name.replace("mrna", "mRNA").replace("_", " "))


def unit(code: str) -> str:
    return UNITS.get(code, code)


def number(value: float, percent: bool = False) -> str:
    """Two significant digits, or three from 10 up. A part is never rounded to none or to all."""
    if not math.isfinite(value):
        return "∞" if value > 0 else "–"
    if percent:
        text = f"{value:.0%}"
        return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < value < 1 else text
    text = f"{value:.{2 if abs(value) < 10 else 3}g}"
    if value and not 1e-4 <= abs(float(text)) < 1e7:
        return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
    return f"{float(text):,.6f}".rstrip("0").rstrip(".")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 8) -> str:
    """As in "A, B and C", or "A, B and 7 more"."""
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else items
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def together(quantities: Sequence[str]) -> str:
    """Quantities in running text, as in "burst size; the rates of translation and mRNA decay"."""
    kinds: dict[str, list[str]] = {}
    for quantity in quantities:
        text = label(quantity)
        kind, _, name = (text[0].lower() + text[1:] if text[1].islower() else text).partition(
            " of "
        )
        kinds.setdefault(kind, []).append(name)
    return "; ".join(
        f"{kind}{'s' * (len(names) > 1)} of {listed(names)}" if names[0] else kind
        for kind, names in kinds.items()
    )


def title(gene: str, group: str) -> str:
    return f"{gene} ({group})" if group else gene
