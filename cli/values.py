"""The kinds of value that options take. Each function turns a word into one, for argparse."""

from __future__ import annotations

import math
import re
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

from ..files.formats import FORMATS, format_of

METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0}
LAST_FRAME = 1_048_574  # Blender's own


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def positive(word: str) -> float:
    if not 0 < _number(word) < 1e9:
        raise ArgumentTypeError(f"'{word}' is not a number above 0")
    return float(word)


def frame(word: str) -> int:
    if not re.fullmatch(r"-?\d+", word) or abs(int(word)) > LAST_FRAME:
        raise ArgumentTypeError(f"'{word}' is not a whole frame within ±{LAST_FRAME:,}")
    return int(word)


def count(word: str) -> int:
    if not re.fullmatch(r"\d+", word) or not 1 <= int(word) <= 256:
        raise ArgumentTypeError(f"'{word}' is not a whole number from 1 to 256")
    return int(word)


def rate(word: str) -> float:
    if not 1 <= _number(word) <= 10_000:
        raise ArgumentTypeError(f"'{word}' is not a frame rate from 1 to 10,000")
    return float(word)


def threshold(word: str) -> tuple[float, str]:
    """An amount and its unit: none for the scene's own, % of a leg, or one of `METRES`."""
    match = re.fullmatch(r"(.*?)\s*(%|mm|cm|m|)", word)
    if match is None or not 0 <= _number(match[1]) < math.inf:
        raise ArgumentTypeError(f"'{word}' is not a length such as 0.01, 5mm or 1%")
    return float(match[1]), match[2]


def length(word: str) -> tuple[float, str]:
    amount, unit = threshold(word)
    if unit == "%":
        raise ArgumentTypeError(f"'{word}' is not a length such as 0.01 or 5mm")
    return amount, unit


def setting(word: str) -> tuple[str, str]:
    name, sign, value = word.partition("=")
    if not (name and sign):
        raise ArgumentTypeError(f"'{word}' is not of the form NAME=VALUE")
    return name, value


def settings(word: str) -> list[tuple[str, str]]:
    return [setting(part.strip()) for part in word.split(",")]


def keyword(word: str) -> str:
    return word.lower().replace("_", "-").removeprefix(".")


def points(word: str) -> list[tuple[float, ...]] | None:
    """Such as "0,0 0,-5,1", with heights of 0 filled in; None if the word is something else."""
    rows = [[_number(part) for part in point.split(",")] for point in word.replace(";", " ").split()]
    if len(rows) > 1 and all(len(row) in (2, 3) and all(abs(x) < 1e9 for x in row) for row in rows):
        return [(*row, 0.0)[:3] for row in rows]
    return None


def names_a_file(word: str) -> bool:
    """Whether the word is a path, rather than the name of something in the input."""
    path = Path(word)
    return format_of(path) in FORMATS or (bool(path.suffix) and path.is_file())


def style_files(options: Namespace) -> list[str]:
    """Those among the styles of a walk and of its marks."""
    marked = [word for pairs in getattr(options, "mark", ()) for key, word in pairs if key == "style"]
    words = dict.fromkeys([*getattr(options, "style", ()), *marked])
    return [word for word in words if names_a_file(word) or format_of(Path(word)) == "json"]
