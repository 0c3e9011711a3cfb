"""States a walk's reference and its footsteps as the fit's problem."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...maths.batches import widen
from ...maths.vectors import Array, Z, dot
from ..fit.objective import Weights
from ..fit.problem import END, TOE, TRUNK, Hold, Probe, Problem, Spot, pace_time
from ..gait.foot_motion import FootMotion
from ..gait.plan import Motion
from ..gait.rolling import sole_points
from .limbs import Reference
from .trunk import Trunk
from .walker import Walker

# Of a leg.
_SOFT_SOLE, _LEAST_LIFT, _LOW, _BELLY_GAP = 0.004, 0.01, 0.45, 0.06
_KEPT_RISE, _ENOUGH_LIFT = 0.7, 0.018  # the first is a share of a swing as it was planned
_TRUNK_TIME = 0.1  # of a cycle


def weights_for(walker: Walker) -> Weights:
    """A swing was planned over the ground, a gait's knees are to be kept, and its trunk may change within a step."""
    return Weights(path=5.0, bend=0.5, roll=0.3, trunk_time=_TRUNK_TIME * walker.period / walker.pace.fps)


def problem_of(walker: Walker, motion: Motion, trunk: Trunk, legs: list[Reference]) -> Problem:
    build, frames = walker.build, walker.poser.frames
    holds, probes = [], list(_of_trunk(walker, motion, trunk))
    for index, (leg, foot) in enumerate(zip(legs, motion.feet, strict=True)):
        sole = build.legs[index].sole
        miss = leg.limb.joints[:, -1] - foot.pose.carry(sole.ankle[:, None])
        points, toe = sole_points(sole, foot.pose, foot.bend), TOE if sole.has_toe else END
        spots = [Spot(index, link, points[:, at] + miss) for at, link in enumerate((END, toe, toe)[: points.shape[1]])]
        holds += [
            Hold(spot, spot.track - miss, held) for spot, held in zip(spots, foot.held, strict=False) if held.any()
        ]
        if not build.is_splayed:
            probes += [_of_sole(spot, foot, build.size) for spot in spots[::2]]
            probes += _of_skin(walker, index, leg, foot, miss)
    limbs, up = [leg.limb for leg in legs], widen(Z, len(frames))
    time = pace_time(limbs, walker.pace.fps)
    return Problem(
        frames,
        walker.pace.fps,
        build.size,
        up,
        trunk.roots.mean(1),
        limbs,
        holds,
        probes,
        not build.is_biped,
        False,
        time,
        climbs=True,
    )


def _of_sole(spot: Spot, foot: FootMotion, size: float) -> Probe:
    is_flat = foot.held[0] if spot.link == END else foot.held[1:].any(0)
    height = np.where(is_flat, size, np.maximum(spot.track[2] - foot.base[2], 0))
    least = np.clip(_KEPT_RISE * foot.rise / size, _LEAST_LIFT * np.sin(np.pi * foot.swing), _ENOUGH_LIFT)
    least = np.where(foot.swing == 0, -_SOFT_SOLE, least)
    return Probe(spot, height, least * size, np.zeros(len(height)))


def _of_skin(walker: Walker, index: int, reference: Reference, foot: FootMotion, miss: Array) -> Iterator[Probe]:
    """The lowest skin of the foot and of the link above it, where that would dip under the sole."""
    leg, size, last = walker.creature.legs[index], walker.build.size, reference.limb.joints.shape[1] - 2
    for link, bone in ((END, leg.foot), (last, leg.chain[last])):
        if (skin := walker.parts.outline.get(bone)) is None or leg.pointed or leg.control:
            continue
        move, skin = reference.moves[link], walker.standing(bone).carry(skin)
        heights = skin.T @ np.einsum("ijf,if->jf", move.linear, foot.up)
        track = move.carry(skin[:, heights.argmin(0)])
        height = dot(track - miss - foot.base, foot.up)
        least = min(float(skin[2].min()), 0) - 2 * _SOFT_SOLE * size
        if height.min() < least:
            yield Probe(Spot(index, link, track), np.maximum(height, 0), least + 0 * height, 0 * height)


def _of_trunk(walker: Walker, motion: Motion, trunk: Trunk) -> Iterator[Probe]:
    """Its joints that stand low."""
    build, nothing = walker.build, np.zeros(len(walker.poser.frames))
    for point in build.trunk[:, build.trunk[2] + build.rise < _LOW * build.size].T:
        height: Array = point[2] + build.rise + nothing
        yield Probe(
            Spot(TRUNK, 0, trunk.body.carry(point[:, None])),
            height,
            np.clip(0.6 * height, 0, _BELLY_GAP * build.size),
            nothing,
        )
