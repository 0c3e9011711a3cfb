"""Puts a performance on another body: its turns bone by bone, and its travel and its feet at the new size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.rotations import arc, from_vector, slerp, yawed
from ...maths.signals import cover, smooth
from ...maths.vectors import Array, Z, angle_between, apply, clip, flat, multiply, norm, smoothstep
from .body import Body
from .double import Double
from .floor import raise_tail_and_head, wrist_goal
from .hands import Flesh, keep_arms_out, palm_goals, reach_of, share_roll
from .pairing import Pairing
from .performance import Performance

_BEARS = 0.08  # of a leg: a foot that is this much higher than another has little say in the body's height
_LEVELS, _STOOPS = 0.15, 0.3  # seconds
_SQUATS = (0.6, 1.2)  # radians
_FATTER = 1.05
_MOST_DROP = 0.35  # of a leg


@dataclass(frozen=True)
class Placing:
    """The source's point `start` (3, 1) becomes `home` (3, 1), and lengths about it grow by `scale`."""

    start: Array
    home: Array
    scale: float

    def __call__(self, points: Array) -> Array:
        return np.asarray(self.home + (points - self.start) * self.scale)


def transfer(played: Performance, body: Body, pairing: Pairing, place: Placing, flesh: Flesh, fps: float) -> Double:
    """The `flesh` is the target's, and `fps` counts the performance's samples."""
    double = Double(body, played.frames, _turns(played, pairing))
    for bone in (bone for bone in body.parents if f"curl {bone}" in body.points and bone not in pairing.pairs):
        double.set_own(bone, from_vector(body.points[f"curl {bone}"]))
    if pairing.congruent:
        double.shift(place(played.tracks["girdle 0"]) - double.girdle(0))
        if body.girth > _FATTER * played.body.girth * pairing.scale > 0:
            keep_arms_out(double, flesh.solids, fps)
        return double
    heading = _heading(played, fps)
    balls = _stand(double, played, place, heading, fps)
    keep_arms_out(double, flesh.solids, fps)
    palms = palm_goals(double, played, place, fps)
    double.shift(-Z * _drop(double, palms, fps))
    for key, ball in balls.items():
        _step(double, key, ball)
    for side, palm in palms.items():
        chain, wrist = body.lines[f"reach {side}"], body.points[f"wrist {side}"]
        goal = wrist_goal(double, flesh, side, palm, place(Z * played.floor)[2], fps)
        double.reach(chain, body.lines[f"arm {side}"], wrist, goal, body.lines.get(f"hand {side}", []))
    for side in body.keys("twist"):
        share_roll(double, side, pairing.pairs)
    raise_tail_and_head(double, flesh, place(Z * played.floor)[2], fps)
    return double


def _turns(played: Performance, pairing: Pairing) -> dict[str, Array]:
    theirs, turns = dict(played.turns), {}
    for bone, upright in played.upright.items() if not pairing.congruent else ():
        theirs[bone] = multiply(theirs[bone], upright)
    for bone, pair in pairing.pairs.items():
        turn = theirs[pair.source]
        turn = slerp(turn, theirs[pair.onward], pair.share) if pair.share > 1e-3 else turn
        turns[bone] = multiply(turn, pair.align)
    return turns


def _heading(played: Performance, fps: float) -> Array:
    """(3, 3, F), from the line through the hips, which stays level in most of what a body does."""
    left = smooth(played.turns[played.body.one("pelvis")][:, 1], 0.3 * fps)
    return yawed(np.arctan2(-left[0], left[1]))


def _stand(double: Double, played: Performance, place: Placing, heading: Array, fps: float) -> dict[str, Array]:
    """Put the trunk in its place. Returns where each ball (3, F) is to be."""
    body, source, floor = double.body, played.body, place(Z * played.floor)[2]

    def girdle(row: int) -> Array:
        """Hips that stand higher than the source's lie no higher on the ground."""
        scaled, more = place(played.tracks[f"girdle {row}"]), body.girdle(row) - source.girdle(row) * place.scale
        stands = clip((scaled[2] - floor) / (source.girdle(row)[2] * place.scale), 0, 1)
        return np.asarray(scaled + apply(heading, flat(more)) + Z * more[2] * stands)

    keys, top = body.keys("leg"), next(iter(body.parents))
    if last := max(int(key[:-1]) for key in keys):
        level = arc(double.girdle(last) - double.girdle(0), girdle(last) - girdle(0))
        feet = [bone for key in keys for bone in body.lines.get(f"foot {key}", [])]
        kept = [double.turn_of(bone) for bone in feet]
        double.orient(top, multiply(level, double.turn_of(top)))
        for bone, turn in zip(feet, kept, strict=True):
            double.orient(bone, turn)
    double.shift(girdle(0) - double.girdle(0))
    balls = {}
    for key in keys:
        if (foot := body.one(f"foot {key}")) and foot not in double.posed:  # the source stands on points
            double.orient(foot, heading)
        more = body.points[f"ball {key}"] - source.points[f"ball {key}"] * place.scale
        balls[key] = place(played.tracks[f"ball {key}"]) + apply(heading, flat(more))
    if body.lines["leg 0L"][0] not in double.posed or not all(
        own.lines["leg 0L"][0] in own.frames for own in (body, source)
    ):
        return balls
    # Straight legs would snap if they had to reach, so they keep the source's angles and the hips make up the rest.
    heights, own = np.array([ball[2] for ball in balls.values()]), np.array([_ball(double, key)[2] for key in keys])
    loads = np.exp((heights.min(0) - heights) / (_BEARS * body.length))
    double.shift(Z * smooth(((heights - own) * loads).sum(0) / loads.sum(0), _LEVELS * fps))
    balls = {key: _ball(double, key) for key in keys}
    # Bent ones need not: with other thighs, a squat is still as deep.
    bends = np.array([_bend(double, key) for key in keys])
    higher = np.maximum(double.girdle(0)[2] - girdle(0)[2], 0)
    double.shift(-Z * smooth(higher * smoothstep((bends * loads).sum(0) / loads.sum(0), *_SQUATS), _LEVELS * fps))
    return balls


def _bend(double: Double, key: str) -> Array:
    """(F,): of a knee."""
    thigh, shin = double.body.lines[f"leg {key}"][:2]
    return angle_between(*(apply(double.turn_of(bone), double.body.frames[bone][:, 0]) for bone in (thigh, shin)))


def _ball(double: Double, key: str) -> Array:
    body = double.body
    bearer = body.one(f"foot {key}") or body.one(f"chain {key}")
    return double.move_of(bearer).carry(body.points[f"ball {key}"])


def _step(double: Double, key: str, ball: Array) -> None:
    body = double.body
    chain, end = body.lines[f"chain {key}"], body.points[f"end {key}"]
    goal = double.move_of(chain[-1]).carry(end) + ball - _ball(double, key)
    double.reach(chain, body.lines[f"leg {key}"], end, goal, body.lines.get(f"foot {key}", []))


def _drop(double: Double, palms: dict[str, Array], fps: float) -> Array:
    """(F,): how far the body must crouch, for shorter arms to get to the floor."""
    body, need = double.body, np.zeros(double.count)
    for side, palm in palms.items():
        now = double.move_of(body.one(f"reach {side}")).carry(body.points[f"palm {side}"])
        centre, reach = reach_of(double, side, now)
        more, apart = palm - now, palm - centre
        below = -apart[2] - np.sqrt(np.maximum(reach**2 - norm(flat(apart)) ** 2, 0))
        need = np.maximum(need, np.minimum(below, -more[2]) * smoothstep(-more[2], 0, 0.01 * body.length))
    return cover(np.minimum(need, _MOST_DROP * body.length), _STOOPS * fps)
