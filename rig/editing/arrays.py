"""Named arrays, stored in an action."""

from __future__ import annotations

import json
from collections.abc import Mapping
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np
from bpy.types import Action

from ...maths.vectors import Array
from ..settings.access import settings_of

Arrays = dict[tuple[Any, ...], Array]


def save_arrays(action: Action, name: str, arrays: Mapping[tuple[Any, ...], Array], about: Any = None) -> None:
    """In single precision. The parts of each key, and what is said `about` them, are stored as JSON."""
    numbers = np.concatenate([[0], *(own.ravel() for own in arrays.values())], dtype=np.float32, casting="unsafe")
    index = [[key, own.shape] for key, own in arrays.items()]
    settings_of(action)[name] = {"index": json.dumps([about, index]), "numbers": numbers}


def load_about(action: Action, name: str) -> Any:
    """None if nothing is stored under that name."""
    stored = settings_of(action).get(name)
    return stored and json.loads(stored["index"])[0]


def load_arrays(action: Action, name: str) -> Arrays:
    if (stored := settings_of(action).get(name)) is None:
        return {}
    index, numbers = json.loads(stored["index"])[1], np.array(stored["numbers"], np.float32)
    edges = pairwise(np.cumsum([1, *(prod(shape) for _, shape in index)]))
    return {tuple(key): numbers[a:b].reshape(shape) for (key, shape), (a, b) in zip(index, edges, strict=True)}
