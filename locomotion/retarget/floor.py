"""Keeps the parts that are longer than the source's above its floor: hands, a tail, a muzzle."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...maths.rotations import about
from ...maths.signals import cover, smooth
from ...maths.vectors import Array, X, Z, apply, clip, cross, dot, flat, multiply, smoothstep, unit
from .double import Double
from .hands import Flesh

_MOST_WRIST = 1.0  # radians
_EASES = 0.12  # seconds
_ROUNDS = 3


def _lowest(double: Double, flesh: Flesh, bones: Iterable[str], start: Array) -> Array:
    """(3, F): the lowest of those bones' outline and of a point `start` (3, F)."""
    for bone in (bone for bone in bones if bone in flesh.outline):
        move, outline = double.move_of(bone), flesh.outline[bone]
        own = move.carry(outline[:, (outline.T @ move.linear[2]).argmin(0)])
        start = np.where(own[2] < start[2], own, start)
    return start


def _raising(lever: Array, depth: Array, gives: Array, fps: float, most: float = np.pi / 2) -> Array:
    """(3, 3, F): the turn that raises the end of a `lever` (3, F) by `depth` (F,), but not past the level.

    One that points straight down `gives` (3, F) that way.
    """
    way = unit(flat(smooth(unit(lever), _EASES * fps) + gives), X)
    length = np.maximum(np.hypot(dot(lever, way), lever[2]), 1e-30)
    allowed = np.arcsin(clip(-(lever[2] + depth) / length, 0, 1))
    need = (np.arctan2(-lever[2], dot(lever, way)) - allowed) * smoothstep(depth / length, 0, 0.1)
    return about(cross(way, Z), np.minimum(cover(need, _EASES * fps), most))


def wrist_goal(double: Double, flesh: Flesh, side: str, palm: Array, floor: Array, fps: float) -> Array:
    """(3, F), for that goal of its palm. A hand that would dip under the `floor` (F,) bends up at the wrist, and its
    arm does the rest.
    """
    body = double.body
    hand, wrist, palms = body.one(f"reach {side}"), body.points[f"wrist {side}"], body.lines.get(f"hand {side}", [])
    goal = palm - apply(double.turn_of(hand), body.points[f"palm {side}"] - wrist)
    bones = [own for top in palms or [hand] for own in (top, *body.skeleton.descendants(top))]

    def lever() -> Array:
        now = double.move_of(hand).carry(wrist)
        return np.asarray(_lowest(double, flesh, bones, now) - now)

    if palms and (depth := floor - goal[2] - lever()[2]).max() > 0:
        turn = _raising(lever(), depth, double.turn_of(body.one("pelvis"))[:, 0] / 2, fps, _MOST_WRIST)
        for bone in palms:
            double.orient(bone, multiply(turn, double.turn_of(bone)))
    return np.asarray(goal + Z * cover(floor - goal[2] - lever()[2], _EASES * fps))


def raise_tail_and_head(double: Double, flesh: Flesh, floor: Array, fps: float) -> None:
    """A tail comes to lie along the `floor` (F,). A head that is carried ahead of the body is raised by its neck."""
    body, tail = double.body, double.body.lines["tail"]
    ahead, neck = double.turn_of(body.one("pelvis"))[:, 0], body.lines["neck"][:1] * (len(body.keys("leg")) > 2)
    parts = [(bone, [bone], tail[at + 1 : at + 2], -ahead) for at, bone in enumerate(tail)]
    parts += [(bone, body.skeleton.descendants(bone), [], ahead) for bone in neck]
    for bone, carried, following, gives in parts:
        kept = [double.turn_of(own) for own in following]
        for _ in range(_ROUNDS):
            root = double.head(bone)
            lowest = _lowest(double, flesh, carried, double.head(following[0]) if following else root)
            if not (floor > lowest[2]).any():
                break
            double.orient(bone, multiply(_raising(lowest - root, floor - lowest[2], gives, fps), double.turn_of(bone)))
            for own, turn in zip(following, kept, strict=True):
                double.orient(own, turn)
