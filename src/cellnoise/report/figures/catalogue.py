"""The figures that apply to a result, each with a name fit for a file, and a caption."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from matplotlib.figure import Figure

from cellnoise.analysis.survey import LEAST_GENES, survey
from cellnoise.errors import InputError
from cellnoise.report.figures import many_genes, one_gene
from cellnoise.runs.result import Result

Captions = Mapping[Callable[..., Figure], str]

_FOR_GENE: Captions = {
    one_gene.statistic_contours: "The statistics that the fitted model gives, in pairs. The lines"
    " mark the measured values, which a good fit surrounds.",
    one_gene.parameter_contours: "The posterior of each pair of parameters. A slanted ridge means"
    " that the data fix only a combination of the two.",
    one_gene.cell_history: "One allele simulated with one draw from the posterior: its promoter,"
    " the life of each mRNA, and any proteins that each has left at the measurement.",
}
_ACROSS_GENES: Captions = {
    many_genes.measured_statistics: "The measured statistics. A point is a gene; warmer is denser.",
    many_genes.posterior_means: "Posterior means. A point is a gene; warmer is denser. Where the"
    " data do not determine a parameter, its mean mostly reflects the prior.",
    many_genes.heaviest_particles: "One point of each gene's posterior: its heaviest particle, or"
    " one draw where weights are equal. Unlike means, these show how much is left open.",
    many_genes.statistic_correlations: "Rank correlations of posterior means and variances with"
    " the measured statistics, blank where not significant at a false discovery rate of 0.05.",
    many_genes.sloppiness: "Sloppiness, from the principal components of each log posterior. The"
    " data hold a dark parameter stiffly, and leave a bright one loose.",
    many_genes.predicted_correlations: "The mRNA–protein correlation was not fitted, so it tests"
    " the model. Points off the dashed line are genes for which the prediction fails.",
}


def for_gene(
    result: Result, gene: str, group: str | None = None
) -> Iterator[tuple[str, str, Figure]]:
    """The name, caption and figure of each figure that applies to a gene, drawn when asked for."""
    result.fit(gene, group)  # an unknown gene is an error, unlike a figure that does not apply
    return _applicable(_FOR_GENE, result, gene, group)


def across_genes(result: Result) -> Iterator[tuple[str, str, Figure]]:
    """The same across genes. There are none for a whole matrix, or for under 10 genes."""
    if "whole_matrix" in result.genes and result.genes["whole_matrix"].eq(True).any():
        return
    try:
        shown = len(survey(result).require(LEAST_GENES).genes)
    except InputError:
        return
    remark = (
        f" Shown: {shown:,} of {len(result.keys):,} fits, which have a posterior and share the same"
        " statistics."
    )
    for name, caption, figure in _applicable(_ACROSS_GENES, result):
        yield name, caption + remark * (shown < len(result.keys)), figure


def _applicable(captions: Captions, *arguments: object) -> Iterator[tuple[str, str, Figure]]:
    for draw, caption in captions.items():
        with suppress(InputError):
            yield draw.__name__, caption, draw(*arguments)
