"""What the figures share: colours that suit colour-blind readers, labels, and plain text."""

from matplotlib.figure import Figure

from cellnoise.report import words

# Okabe and Ito's palette.
BLUE, SKY, VERMILION, GREY = "#0072B2", "#56B4E9", "#D55E00", "#777777"

_STATISTICS = {
    "mrna_mean": "mean mRNA\n(molecules)",
    "mrna_fano": "mRNA\nFano factor",
    "protein_mean": "mean protein\n(molecules)",
    "protein_variance": "protein variance\n(molecules²)",
    "correlation": "mRNA–protein\ncorrelation",
    "mrna_lifetime": "mRNA lifetime\n(min)",
    "protein_lifetime": "protein lifetime\n(min)",
    "mrna_decay_rate": "mRNA decay rate\n(1/min)",
    "protein_decay_rate": "protein decay rate\n(1/min)",
}


def label(name: str, unit: str = "") -> str:
    """A statistic in words, or a parameter's symbol, over its unit."""
    unit = "× d_1" if unit == "d_1" else unit
    return _STATISTICS.get(name) or (f"{name}\n({unit})" if unit else name)


def gene_label(gene: str, group: str = "") -> str:
    text = " ".join(words.title(gene, group).split())
    return text if len(text) <= 40 else text[:39] + "…"


def new_figure(width: float, height: float, title: str) -> Figure:
    """A figure that pyplot does not know of. A `$` in the title stays a dollar sign."""
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(title, parse_math=False, fontsize=11)
    return figure
