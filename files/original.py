"""The input's own document, to which a result is added as new animation, so that all else in it stays as it was."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..maths.affine import Affine
from ..maths.rotations import nearest_rotation
from ..maths.vectors import Array, determinant, norm

TAG = "surefoot_node"  # the custom property by which an imported object or bone tells its node
TOP = -1  # in place of a parent
AT_THE_TOP = "the place of the root joint at the top"  # Blender puts an armature above it


@dataclass(frozen=True)
class Take:
    """The transforms of some nodes on their parents, at `times` (F,) in seconds.

    It starts as a copy of the clip with the index `source`, if any, which goes if it `replaces` that.
    The times of all that it has are then counted from `start`.
    """

    name: str
    times: Array
    transforms: Mapping[int, Affine]
    source: int | None = None
    replaces: bool = False
    start: float = 0.0


class Original(ABC):
    """Nodes and clips go by their indices. `parents` has each node's, and `zero` is the frame of time 0 on import."""

    formats: tuple[str, ...]
    zero: float
    parents: list[int]
    clip_names: list[str]

    @abstractmethod
    def contents(self) -> Counter[str]:
        """How many it has of each thing that an output might lose."""

    @abstractmethod
    def first_transform(self, node: int, clip: int | None) -> Affine:
        """On its parent, before the first keys of that clip."""

    @abstractmethod
    def in_own_space(self, world: Affine, is_bone: bool) -> Affine:
        """The world matrix that a node has in the file, from that of the bone or object which Blender made of it."""

    @abstractmethod
    def write(self, path: Path, takes: list[Take], dropped: set[int], fps: float) -> None:
        """With the `takes` ahead of its other clips, less those that are `dropped`. It is spoilt by that."""


def split(linear: Array, like: Array) -> tuple[Array, Array]:
    """The rotation (3, 3, F) and scale (3, F) in a matrix. A mirror goes on the axes that the scale `like` (3,) has."""
    signs = np.where(like < 0, -1.0, 1.0)[:, None]
    scale = norm(linear) * signs
    scale[0] *= np.where(determinant(linear) * signs.prod() < 0, -1, 1)
    is_flat = np.abs(scale).min(0) < 1e-12  # a part that is hidden by its scale has no rotation
    turn = np.where(is_flat, np.eye(3)[..., None], linear / np.where(is_flat, 1, scale))
    return nearest_rotation(turn), scale


def is_steady(values: Array, size: float = 1.0) -> bool:
    return bool(np.ptp(values, axis=1).max() <= 1e-6 * size)
