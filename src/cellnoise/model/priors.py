"""Priors."""

from typing import Any


def read_priors(given: Any) -> dict[str, Any]:
    return dict(given or {})
