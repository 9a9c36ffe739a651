"""The thresholds and scales that analyses apply and the report states. It loads no compiler."""

import math

from cellnoise.model.parameters import ETAS

FAILS_BELOW = 0.01
"""A fit fails its check if a fitted statistic's p-value is below this."""

BAYES_FACTOR = 10
DECISIVE = math.log(BAYES_FACTOR)
"""The log Bayes factor below which two answers are indistinguishable."""


def is_fraction(quantity: str) -> bool:
    return quantity.endswith("_fraction") or "_share_" in quantity


def on_log_scale(quantity: str) -> bool:
    """Whether a quantity's interval is measured by the ratio of its ends."""
    return not (quantity in ETAS or is_fraction(quantity))
