"""The keys that close the fingers on a prop, and open them again."""

from __future__ import annotations

import numpy as np

from ...maths.batches import widen
from ...maths.rotations import distance, slerp, to_quaternion
from ...maths.vectors import Array, multiply, norm, smoothstep
from ...rig.controls.roster import Roster
from ...rig.keys.tracks import Track
from ...rig.scene.channels import Place
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.evaluation import scene_fps
from ...rig.scene.motion import Wanted
from ...rig.scene.sampling import read_now
from ...skeleton.ik.hand import closed_on
from .plan import Plan

_CLOSES = 0.25  # seconds for the fingers to close or open
_SAME_BONE = 0.05  # of its length


def finger_tracks(plan: Plan, roster: Roster) -> list[Track]:
    """They stop at the prop, and at the level that it stands on."""
    shape, timing, turns = plan.shape, plan.timing, dict[Place, Array]()

    def clearance(points: Array) -> Array:
        above = points[2] - shape.points[2].min() if np.ptp(shape.points[2]) else np.inf
        least: Array = np.minimum(norm(points - shape.nearest(points)), above)
        return least

    for hand, pose in zip(plan.hands if plan.request.settings.use_fingers else (), plan.grasps, strict=False):
        for bone, turn in closed_on(hand, pose, clearance).items():
            if control := _finger_control(roster, bone):
                turns[Place(plan.rig, control)] = multiply(plan.physique.stance_basis(control).rotation, turn)
    own, at = (
        read_now(plan.scene, Wanted(bases=set(turns)), plan.frames, Dependencies()),
        np.arange(len(plan.frames)),
    )
    closes = _CLOSES * scene_fps(plan.scene)
    share = smoothstep(at, max(timing.start - closes, plan.way.first), timing.start)
    share *= smoothstep(at, min(timing.end + closes, plan.way.last), timing.end)
    blends = {
        place: slerp(widen(own.bases[place].rotation, len(at)), widen(turn, len(at)), share)
        for place, turn in turns.items()
    }
    return [Track(place, "rotation", plan.frames, to_quaternion(blend)) for place, blend in blends.items()]


def _finger_control(roster: Roster, bone: str) -> str:
    """The bone itself if it is free, or else a control that lies just as it does; empty if there is none."""
    skeleton = roster.skeleton
    if roster.is_free(bone):
        return bone if roster.can_turn(bone) else ""
    rest, near = skeleton.at_rest(bone), _SAME_BONE * skeleton[bone].length
    for control in sorted(roster.upstream([bone])):
        if skeleton.distance(control, bone) < near and roster.is_free(control) and roster.is_control(control):
            is_whole = abs(skeleton[control].length - skeleton[bone].length) < near
            if is_whole and distance(skeleton.at_rest(control).linear, rest.linear)[0] < _SAME_BONE:
                return control
    return ""
