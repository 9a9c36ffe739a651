"""New samples of mRNA counts from a posterior, for the method `likelihood`."""

import numpy as np

from cellnoise.analysis.replicates import Replicates, band, bin_edges
from cellnoise.compiled.lanes import WIDTH
from cellnoise.data.observation import Counts
from cellnoise.inference.likelihood import binned
from cellnoise.inference.problem import Problem
from cellnoise.model.counts import Entries, count_parameters, probabilities

MOST_CELLS_DRAWN = 1e8


def from_distribution(
    problem: Problem, theta: np.ndarray, rng: np.random.Generator, repeats: int
) -> Replicates:
    """`repeats` samples for each column of `theta`, which is whole lanes."""
    counts, settings = problem.observation.counts, problem.settings
    assert counts is not None
    table, n = count_parameters(theta, settings.capture), counts.cells.sum()
    edges = bin_edges(counts.values.max())
    by_cell = problem.thinning < 1 or edges[-1] > max(400, n / 5)  # whichever is cheaper
    draw = _cell_by_cell if by_cell else _count_by_count
    drawn = draw(counts, table, settings.alleles, edges, repeats, rng)
    tallies = np.vstack([_tally(counts.values, counts.cells, edges), drawn])

    mean, bins = np.maximum(tallies[:, 0], 1e-9) / n, tallies[:, 3:]
    overlap = np.sqrt(bins / n) @ np.sqrt(bins.mean(axis=0) / n)
    statistics = {
        "mrna_mean": mean,
        "mrna_fano": (tallies[:, 1] / mean - n * mean) / max(n - 1, 1),
        "zero_fraction": tallies[:, 2] / n,
        "histogram_distance": np.sqrt(np.maximum(1 - overlap, 0)),
    }
    histogram = {"low": edges[:-1], "high": edges[1:], "observed": bins[0, :-1]}
    return Replicates(
        {name: each[0] for name, each in statistics.items()},
        {name: each[1:] for name, each in statistics.items()},
        {"histogram": histogram | band(bins[1:, :-1].T)},
    )


def _tally(values: np.ndarray, cells: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Σ count, Σ count², the cells with none, and those in each bin, of which the last is open."""
    values = values.astype(float)
    bins = np.bincount(np.searchsorted(edges[1:], values, "right"), cells, len(edges))
    return np.concatenate([[cells @ values, cells @ values**2, cells @ (values == 0)], bins])


def _count_by_count(
    counts: Counts,
    table: np.ndarray,
    alleles: int,
    edges: np.ndarray,
    repeats: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Tallies of multinomial draws from the exact distribution, averaged over the cells' sizes."""
    n, values = counts.cells.sum(), np.arange(int(1.5 * edges[-1]) + 6)
    # Cells that all hold the top count put their sizes on a grid that is fine enough for it.
    grid, weights = binned(
        Counts(np.full(len(counts.cells), values[-1]), counts.cells, counts.sizes)
    )
    every = np.tile(values, len(weights))
    entries, parts = Entries(every, grid.starts * len(values), grid.first, grid.step), []
    for at in range(0, table.shape[1], WIDTH):
        by_size = probabilities(table[:, at : at + WIDTH].copy(), alleles, entries)
        parts.append((weights @ by_size.reshape(len(weights), -1)).reshape(-1, WIDTH).T)
    chances = np.maximum(np.vstack(parts) / n, 0)
    chances /= np.maximum(chances.sum(axis=1, keepdims=True), 1) + 1e-12
    cells = rng.multinomial(round(n), chances, (repeats, len(chances))).reshape(-1, len(values))
    sums = cells @ np.array([values, values**2, values == 0], float).T
    return np.hstack([sums, np.add.reduceat(cells, edges, axis=1)])


def _cell_by_cell(
    counts: Counts,
    table: np.ndarray,
    alleles: int,
    edges: np.ndarray,
    repeats: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Tallies of Poisson counts around beta-distributed activities."""
    sizes = np.ones(len(counts.cells)) if counts.sizes is None else counts.sizes
    sizes = np.repeat(sizes, np.diff(np.round(counts.cells.cumsum()), prepend=0).astype(int))
    n, tallies = len(sizes), []
    for on, off, peak, leak, eta in np.tile(table, repeats).T[
        : max(int(MOST_CELLS_DRAWN / n), 256)
    ]:
        active = rng.beta(on, off, (alleles, n)).sum(axis=0) if off else alleles
        variance = np.log1p(eta**2)
        scale = sizes * peak * (rng.lognormal(-variance / 2, np.sqrt(variance), n) if eta else 1)
        drawn = rng.poisson(scale * (alleles * leak + (1 - leak) * active))
        tallies.append(_tally(drawn, np.ones(n), edges))
    return np.array(tallies)
