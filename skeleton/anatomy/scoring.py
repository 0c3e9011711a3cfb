"""The unit in which readings of a skeleton are weighed: a cost of 1 makes a reading about e times less likely.

Costs grow ever more slowly, as in Student's t, so that one odd proportion never outweighs all the other evidence.
"""

from __future__ import annotations

from math import log, log1p


def off(value: float, usual: float, spread: float) -> float:
    """About 0.5 at one `spread` from the usual, 2.5 at three and 7.5 at ten."""
    return 2.5 * log1p(((value - usual) / spread) ** 2 / 5)


def over(value: float, most: float, spread: float) -> float:
    return off(value, most, spread) if value > most else 0.0


def under(value: float, least: float, spread: float) -> float:
    return off(value, least, spread) if value < least else 0.0


def ratio(a: float, b: float) -> float:
    """The logarithm of a / b, which is finite for lengths of zero too."""
    return log(max(a, 1e-6) / max(b, 1e-6))


def vote(value: float, clear: float) -> float:
    """From -1 to 1, which it reaches when the value is as large as `clear`."""
    return max(-1.0, min(1.0, value / clear))
