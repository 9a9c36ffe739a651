"""Compiler options, in one place.

Numba checks only a kernel's own file before reusing its cache. After editing something that a
kernel in another file calls, delete the `__pycache__` folders under `src`.
"""

from typing import Any

import numba

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True}

kernel: Any = numba.njit(cache=True, **_OPTIONS)
"""For functions that Python calls."""

part: Any = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
"""For functions that only kernels call."""

inline: Any = numba.njit(
    forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
)
"""For small functions in inner loops."""
