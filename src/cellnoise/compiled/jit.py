"""Compiler options, in one place.

Numba checks only a kernel's own file before reusing its cache. After editing something that a
kernel in another file calls, delete the `__pycache__` folders under `src`.
"""

from typing import Any

import numba

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True}


def kernel(function: Any) -> Any:
    """For functions that Python calls."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install nor the user's home can be written to
        return numba.njit(**_OPTIONS)(function)


part: Any = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
"""For functions that only kernels call."""

inline: Any = numba.njit(
    forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
)
"""For small functions in inner loops."""
