"""Cell sizes and sequencing depths, put into narrow classes so that histograms stay short."""

import numpy as np

from cellnoise.errors import InputError

# The width of a class in the logarithm of size.
CLASS_WIDTH = 0.01


def size_classes(sizes: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The mean size in each cell's class, relative to the mean over all cells.

    A cell gets 0 if it is not `counted`, or its size is zero or missing.
    """
    kept = counted & (sizes > 0)
    if not kept.any():
        raise InputError("No cell has a size or a sequencing depth above zero.")
    relative = sizes[kept] / sizes[kept].mean()
    _, classes = np.unique(np.round(np.log(relative) / CLASS_WIDTH), return_inverse=True)
    result = np.zeros(len(sizes))
    result[kept] = (np.bincount(classes, relative) / np.bincount(classes))[classes]
    return result
