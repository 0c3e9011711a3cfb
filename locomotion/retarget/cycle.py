"""A body's mean stride, apart from any rig and any size: what a style's preset holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import from_quaternion, nearest_rotation, to_quaternion
from ...maths.signals import sample
from ...maths.vectors import Array, X, Z
from ..gait.demeanour import round_about
from ..learning.strides import Strides
from .body import Body
from .performance import Performance

_DIGITS = 6  # significant ones, of a leg or a quaternion


@dataclass(frozen=True)
class Stride:
    """`played` is one loop, seen from a frame that travels evenly along X on a floor at 0.

    In it the body goes as `far` as that. It takes so many `beats`, of √(leg length / g) each.
    """

    played: Performance
    far: float
    beats: float

    def repeated(self, frames: int, laps: int) -> Performance:
        """With a loop in so many `frames`, for so many `laps` before and after the one that starts on frame 0."""
        times = np.arange(-laps * frames, (laps + 1) * frames + 1.0)
        played, share = self.played, times / frames
        return replace(
            played,
            frames=times,
            turns={bone: nearest_rotation(round_about(turn, share)) for bone, turn in played.turns.items()},
            tracks={name: round_about(track, share) + X * self.far * share for name, track in played.tracks.items()},
            down={leg: round_about(flags, share) > 0.5 for leg, flags in played.down.items()},
            floor=0 * times,
        )


def mean_stride(played: Performance, strides: Strides, beat: float) -> Stride:
    """`played` has the samples of the strides' take. A `beat` is in seconds."""
    turns = {
        bone: nearest_rotation(strides.mean(strides.seen(Affine(own, 0 * Z)).linear))
        for bone, own in played.turns.items()
    }
    tracks = {name: strides.mean(strides.place(track)) for name, track in played.tracks.items()}
    down = {leg: sample(flags, strides.times).mean(1)[:, :-1] for leg, flags in played.down.items()}
    frames = np.arange(strides.times.shape[1] - 1.0)
    own = replace(played, frames=frames, turns=turns, tracks=tracks, down=down, floor=0 * frames)
    return Stride(own, strides.true_stride * strides.cycles, strides.seconds * strides.cycles / beat)


def to_table(stride: Stride) -> dict[str, Any]:
    """As JSON holds it. Rotations are quaternions."""
    played, body = stride.played, stride.played.body

    def listed(rows: Mapping[str, Array], size: float = 1.0) -> dict[str, Any]:
        return {name: np.round(values, _DIGITS - int(np.log10(size))).tolist() for name, values in rows.items()}

    def turns(rows: Mapping[str, Array]) -> dict[str, Any]:
        return listed({name: to_quaternion(turn) for name, turn in rows.items()})

    places = {name: listed(getattr(body, name), body.length) for name in ("heads", "points")}
    return {
        "far": stride.far,
        "beats": stride.beats,
        "body": asdict(body) | places | {"frames": turns(body.frames)},
        "tracks": listed(played.tracks, body.length),
        "down": listed(played.down),
    } | {name: turns(getattr(played, name)) for name in ("turns", "hinges", "upright")}


def from_table(table: Mapping[str, Any]) -> Stride:
    """Raises a `LookupError`, a `TypeError` or a `ValueError` if that is not what `to_table` made."""

    def arrays(rows: Mapping[str, Any], *shape: int) -> dict[str, Array]:
        return {name: np.asarray_chkfinite(rows[name], float).reshape(shape) for name in rows}

    def turns(rows: Mapping[str, Any], count: int) -> dict[str, Array]:
        return {name: from_quaternion(own) for name, own in arrays(rows, 4, count).items()}

    own, count = table["body"], len(table["tracks"]["girdle 0"][0])
    places = {name: arrays(own[name], 3, 1) for name in ("heads", "points")}
    body, frames = Body(**own | places | {"frames": turns(own["frames"], 1)}), np.arange(float(count))
    played = Performance(
        body,
        frames,
        turns({bone: table["turns"][bone] for bone in body.parents}, count),
        arrays(table["tracks"], 3, count),
        arrays({leg: table["down"][leg] for leg in body.keys("leg")}, 2, count),
        0 * frames,
        turns(table["hinges"], 1),
        turns(table["upright"], 1),
    )
    if not all(0 < float(number) < np.inf for number in (table["far"], table["beats"], body.length, body.stature)):
        raise ValueError("a length or a time is not above zero")
    return Stride(played, float(table["far"]), float(table["beats"]))
