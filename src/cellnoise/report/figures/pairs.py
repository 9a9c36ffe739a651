"""Every pair of a table's columns, as a triangle of panels with histograms on the diagonal.

All panels share one Axes, in which each is a unit square: Matplotlib draws that many times faster
than the 91 Axes that 13 parameters would need.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter

from cellnoise.report.figures.style import BLUE, GREY, SKY, VERMILION, label, new_figure

GRID, GAP = 40, 4
PITCH = 1 + GAP / GRID
MASSES = {0.5: BLUE, 0.8: SKY, 0.95: "#D5EAF7"}


@dataclass(frozen=True)
class Scale:
    """Maps a column onto 0 to 1."""

    logged: bool
    low: float
    high: float

    @classmethod
    def of(cls, name: str, values: np.ndarray) -> "Scale":
        low, high = values.min(), values.max()
        logged = bool(low > 0 and high > 30 * low) and not name.startswith("eta")
        if logged:
            low, high = np.log10([low, high])
        margin = 0.06 * (high - low) or 0.1 * abs(high) or 1
        return cls(logged, low - margin, high + margin)

    def place(self, values: np.ndarray | float) -> np.ndarray:
        values = np.log10(values) if self.logged else np.asarray(values)
        return (values - self.low) / (self.high - self.low)

    def ticks(self) -> dict[float, str]:
        """Two or three round values, by their places."""
        low, high = self.low, self.high
        if self.logged:
            values = 10.0 ** np.arange(np.floor(low), high)
            values = np.outer(values, [1] if high - low > 2 else [1, 3]).ravel()
        else:
            values = np.array(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)) + 0.0
        values = values[abs(self.place(values) - 0.5) <= 0.47]
        values = values[:: max(math.ceil(len(values) / 3), 1)]
        return {float(self.place(value)): _short(value) for value in values}


def contour_pairs(
    table: pd.DataFrame, units: Mapping[str, str], title: str, marks: Mapping[str, float]
) -> Figure:
    """Contours around the densest 50, 80 and 95% of the rows, with lines at the `marks`."""
    figure, axes, scales, placed = _triangle(table, units, title, marks)
    n, side = len(scales), GRID + GAP
    mosaic = np.ones((n * side, n * side))
    for column, row in combinations(range(n), 2):
        density, at_points = _density(placed[column], placed[row])
        # The share of the rows that lie at a higher density than each node of the grid.
        denser = 1 - np.searchsorted(np.sort(at_points), density) / len(at_points)
        left, bottom = column * side, (n - 1 - row) * side
        mosaic[bottom : bottom + GRID, left : left + GRID] = denser.T
    nodes = (np.arange(n * side) + 0.5) / GRID
    axes.contourf(nodes, nodes, mosaic, [-1, *MASSES], colors=list(MASSES.values()))

    lines = []
    for position, (name, scale) in enumerate(scales.items()):
        if name in marks:
            corner = _corner(position, position, n)
            x, y = corner + scale.place(marks[name])
            lines += [[(x, 0), (x, corner[1] + 1)], [(0, y), (max(corner[0] + 1 - PITCH, 0), y)]]
    axes.add_collection(LineCollection(lines, colors=VERMILION, linewidths=0.8))
    keys: list = [Patch(color=c, label=f"{mass:.0%} of draws") for mass, c in MASSES.items()]
    if n > 1:
        keys += [Line2D([], [], color=VERMILION, label="measured")] * bool(lines)
        axes.legend(handles=keys, loc="upper right", frameon=False, fontsize=9)
    return figure


def scatter_pairs(table: pd.DataFrame, units: Mapping[str, str], title: str) -> Figure:
    """A point for each row, warmer where its panel is denser."""
    figure, axes, scales, placed = _triangle(table, units, title, {})
    panels = []
    for column, row in combinations(range(len(scales)), 2):
        left, bottom = _corner(column, row, len(scales))
        density = _density(placed[column], placed[row])[1]
        panels.append([left + placed[column], bottom + placed[row], density / density.max()])
    if panels:
        x, y, density = np.hstack(panels)
        order = np.argsort(density)
        size = np.clip(8000 / len(table) / len(scales), 1.5, 18)
        points = axes.scatter(
            x[order], y[order], size, density[order], cmap="plasma", vmin=0, vmax=1.1, linewidths=0
        )
        points.set_rasterized(len(x) > 10_000)
        bar = figure.colorbar(points, axes.inset_axes((0.88, 0.68, 0.02, 0.28)), ticks=[0, 0.5, 1])
        bar.set_label("relative density of genes", fontsize=9)
        bar.ax.tick_params(labelsize=8)
    return figure


def _triangle(
    table: pd.DataFrame, units: Mapping[str, str], title: str, marks: Mapping[str, float]
) -> tuple[Figure, Axes, dict[str, Scale], np.ndarray]:
    """The frames, labels and histograms, and each column's place within its panels."""
    scales = {
        name: Scale.of(name, np.append(column, marks.get(name, [])))
        for name, column in table.items()
    }
    placed = np.array([scale.place(table[name].to_numpy()) for name, scale in scales.items()])
    n = len(scales)
    width = float(np.clip(1.3 * n + 1, 4.5, 11))
    figure = new_figure(width, width + 0.2, title)
    axes = figure.add_subplot(frame_on=False, xlim=(0, n * PITCH), ylim=(0, n * PITCH))
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    frames = [square + _corner(column, row, n) for row in range(n) for column in range(row + 1)]
    axes.add_collection(LineCollection(frames, colors=GREY, linewidths=0.5, clip_on=False))
    for position, values in enumerate(placed):
        left, bottom = _corner(position, position, n)
        counts, edges = np.histogram(values, 16, (0, 1))
        heights = bottom + 0.9 * counts / counts.max()
        axes.stairs(heights, left + edges, baseline=bottom, fill=True, color="#BBBBBB")

    for along, axis in enumerate((axes.xaxis, axes.yaxis)):
        ticks: dict[float, str] = {}
        for position, (name, scale) in enumerate(scales.items()):
            if along == 1 and position == 0:  # the top panel is a histogram
                continue
            start = _corner(position, position, n)[along]
            ticks |= {start + place: text for place, text in scale.ticks().items()}
            text = axes.annotate(
                label(name, units.get(name, "")),
                (0, start + 0.5) if along else (start + 0.5, 0),
                (-38, 0) if along else (0, -38),
                textcoords="offset points",
                annotation_clip=False,
                fontsize=9,
            )
            text.set(ha="center", va="bottom" if along else "top", rotation=90 * along)
            text.set_rotation_mode("anchor")
        axis.set_ticks(list(ticks), list(ticks.values()))
        axis.set_tick_params(labelsize=8, length=2, labelrotation=0 if along else 90)
    return figure, axes, scales, placed


def _corner(column: int, row: int, n: int) -> np.ndarray:
    return PITCH * np.array([column, n - 1 - row])


def _density(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel estimate by Scott's rule, on the grid and at each point."""
    cells = tuple((np.array([x, y]) * GRID).astype(int))
    counts = np.zeros((GRID, GRID))
    np.add.at(counts, cells, 1)
    widths = np.maximum(GRID * np.std([x, y], axis=1) * len(x) ** (-1 / 6), 0.5)
    density = gaussian_filter(counts, widths, mode="constant")
    return density, density[cells]


def _short(value: float) -> str:
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value:.8g}"
    mantissa, exponent = f"{value:.7e}".split("e")
    return f"{float(mantissa):.8g}e{int(exponent)}"
