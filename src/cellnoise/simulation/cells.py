"""`simulate`: snapshots of cells, on as many cores as the job is worth."""

import numbers
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from cellnoise.errors import InputError
from cellnoise.model.parameters import D_1, D_2, K_1, K_2, K_OFF, K_ON, Parameters
from cellnoise.options import PRESETS, require_choice, require_range
from cellnoise.simulation.snapshot import expected_events, sample_cells

MAX_CELLS = 10**8
MAX_EVENTS_A_CELL = 1e8
MAX_EVENTS = 1e12
MAX_MRNA = 1e6
MAX_PROTEIN = 1e11


@dataclass(frozen=True)
class Cells:
    """Molecules in each cell. With two reporters, each array has a column a reporter."""

    mrna: np.ndarray
    protein: np.ndarray


def simulate(
    parameters: Parameters,
    n_cells: int = 1000,
    *,
    rng: Any = None,
    preset: str = "default",
    alleles: int = 1,
    reporters: int = 1,
    threads: int | None = None,
) -> Cells:
    """Draw the mRNA and protein counts of independent cells.

    Args:
        parameters: The gene's rates, and how much they vary between cells.
        n_cells: How many cells.
        rng: A seed or a NumPy generator. A seed gives the same cells with any number of threads.
        preset: "default" for lognormal rates in the steady state, or "paper" for truncated normal
            rates after a fixed time.
        alleles: Copies of the gene that switch independently and are counted together.
        reporters: 2 for two copies that share each cell's rates and are counted apart.
        threads: The most cores to use. Default: all.
    """
    require_choice("preset", preset, PRESETS)
    for name, value, most in (
        ("n_cells", n_cells, MAX_CELLS),
        ("alleles", alleles, 16),
        ("reporters", reporters, 2),
        ("threads", 1 if threads is None else threads, 4096),
    ):
        if not isinstance(value, numbers.Integral):
            raise InputError(f"{name} must be a whole number, not {value!r}.")
        require_range(name, int(value), 1, most)
    theta, paper = parameters.theta, preset == "paper"
    events = checked_events(theta, paper, n_cells * alleles * reporters)

    # Blocks, and their seeds, depend only on the job and not on who runs them.
    block = 1024 if events < 10_000 else 128
    key = int(np.random.default_rng(rng).bit_generator.random_raw()) >> 2
    out = np.empty((reporters, 2, n_cells), np.int64)
    starts = range(0, n_cells, block)

    def fill(share: range) -> None:
        for first in share:
            cells = min(block, n_cells - first)
            sample_cells(theta, paper, alleles, 0.0, key + first, out, first, cells)

    worth = int((events + 30) * n_cells / 1e6)  # a thread pays for itself after about 0.5 ms
    workers = min(threads or numba.config.NUMBA_NUM_THREADS, len(starts), worth)
    if workers > 1:
        shares = max(workers, min(len(starts), worth // 20))  # short enough for Ctrl-C
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(fill, (starts[share::shares] for share in range(shares))))
    else:
        fill(starts)
    return Cells(*out[0]) if reporters == 1 else Cells(out[:, 0].T, out[:, 1].T)


def checked_events(theta: np.ndarray, paper: bool, cells: int) -> float:
    """Events to be simulated for each cell. Past a limit, an error names the parameter."""
    switches, births = expected_events(theta, paper)
    events = switches + births
    k_on, k_off, k_1, k_2, d_1, d_2 = (theta[row] for row in (K_ON, K_OFF, K_1, K_2, D_1, D_2))
    if k_1 / d_1 > MAX_MRNA:
        raise InputError(f"k_1 is too high: k_1/d_1 may be at most {MAX_MRNA:g} mRNAs.")
    if k_1 / d_1 * k_2 / d_2 > MAX_PROTEIN:
        raise InputError(f"k_2 is too high: it may make at most {MAX_PROTEIN:g} proteins.")
    if events > MAX_EVENTS_A_CELL or events * cells > MAX_EVENTS:
        fast = "k_1" if births > switches else "k_on" if k_on < k_off else "k_off"
        raise InputError(
            f"{fast} is too high beside {'d_2' if d_2 < d_1 else 'd_1'}, or n_cells too large:"
            f" {cells:,} cells would take {events:.2g} events each. The limits are"
            f" {MAX_EVENTS_A_CELL:g} a cell and {MAX_EVENTS:g} in all."
        )
    return events
