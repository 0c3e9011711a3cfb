"""States a bare skeleton's pins, and the joints that are dragged or held, as the ends of one body."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bpy.types import Object, PoseBone

from ...maths.rotations import nearest_rotation
from ...skeleton.anatomy.limbs import foot_above, hips_above, limb_above
from ...skeleton.ik.chain_ik import Aim
from ...skeleton.ik.full_body import Body, End, Stance, Trunk
from ...solvers.chain import Options
from ..scene.channels import Place
from ..scene.checks import MOST_BONES, check_free_to_turn
from ..scene.dependencies import Dependencies
from ..scene.motion import Wanted
from .chain_plan import plan_chain


@dataclass(frozen=True)
class Grip:
    """A joint that is moved: a bone's head or tail, its rotation too if `oriented`.

    `length` is how many bones turn; 0 takes the limb's own.
    """

    bone: PoseBone
    use_tail: bool = False
    oriented: bool = False
    length: int = 0


def pinned_bones(rig: Object) -> list[PoseBone]:
    return [bone for bone in rig.pose.bones if bone.surefoot.pin != "NONE"]


def _is_below(bone: PoseBone, top: PoseBone) -> bool:
    return bone == top or top in bone.parent_recursive


class PinnedBody:
    """`body` has one end for each grip, and then one for each pin that they may disturb.

    The grips lie below one root bone. An end that an enabled chain also ends on takes that chain's pole and obstacles.
    """

    def __init__(self, grips: Sequence[Grip], dependencies: Dependencies) -> None:
        rig: Any = grips[0].bone.id_data
        self.rig = rig
        self.poles: dict[int, tuple[Place, float]] = {}
        ends = [self._end(grip, index) for index, grip in enumerate(grips)]
        ends = [replace(end, yields=True) for end in ends]
        gripped = [grip.bone for grip in grips]
        pins = [bone for bone in pinned_bones(rig) if bone not in gripped]
        trunk = self._trunk(ends, pins)
        gripping = {joint.owner for end in ends for joint in end.joints}
        kept: dict[PoseBone, tuple[Grip, float]] = {}
        for bone in pins:
            pin = bone.surefoot
            grip, foot = Grip(bone, pin.use_pin_tail, pin.pin == "BOTH"), foot_above(bone, pin.use_pin_tail)
            if foot and gripping.isdisjoint(bone.parent_recursive) and foot not in gripped:
                grip = Grip(foot, oriented=True)  # a toe is kept by keeping its foot, so the heel stays up
            if _is_below(grip.bone, trunk.top.owner):
                kept[grip.bone] = grip, pin.pin_weight
        for grip, weight in kept.values():
            end = self._end(grip, len(ends))
            bones = [place for place in end.bones if _is_below(place.owner, trunk.top.owner)]
            ends.append(replace(end, bones=bones, weight=weight))
        self.body = Body(ends, trunk)
        check_free_to_turn(f"'{self.rig.name}'", self.body.turned, dependencies)

    def _end(self, grip: Grip, index: int) -> End:
        bone = grip.bone
        line = [*bone.parent_recursive[: MOST_BONES - 1][::-1], bone]
        bones = line[-(grip.length + (not grip.use_tail)) :] if grip.length else limb_above(bone, grip.use_tail)
        end = End(
            [Place(self.rig, above.name) for above in bones],
            bone.bone.length if grip.use_tail else 0.0,
            grip.oriented,
            options=Options(use_restarts=False),
        )
        for place, chain in enumerate(self.rig.surefoot.chains):
            if chain.enabled and (chain.tip, chain.use_tail) == (bone.name, grip.use_tail):
                plan = plan_chain(self.rig, place)
                if plan.pole:
                    self.poles[index] = plan.pole, chain.pole_offset
                return replace(end, bones=end.bones if grip.length else plan.bones, keep_out=plan.keep_out)
        return end

    def _trunk(self, ends: list[End], pins: list[PoseBone]) -> Trunk:
        settings, first = self.rig.surefoot, ends[0].bones[0].owner
        hips = hips_above(first)
        give = settings.spine_give if settings.use_whole_body else 0.0
        line = [first, *first.parent_recursive]
        top = next(bone for bone in line if all(_is_below(end.bones[0].owner, bone) for end in ends))
        if any(len(end.bones) == 1 and not end.reach for end in ends):  # no joint above it turns, so all is carried
            top = hips if hips and _is_below(top, hips) else top
            movable = not (top.parent and top.bone.use_connect) and not any(top.lock_location)
            return Trunk(Place(self.rig, top.name), give, movable, turns=hips is None and bool(pins))
        if hips and settings.use_whole_body and _is_below(top, hips) and any(_is_below(pin, hips) for pin in pins):
            return Trunk(Place(self.rig, hips.name), give, shifts=not hips.bone.use_connect)
        return Trunk(Place(self.rig, top.name))

    def wanted(self) -> Wanted:
        return Wanted.union([self.body.wanted(), Wanted({pole for pole, _ in self.poles.values()})])

    def aims(self, stance: Stance) -> list[Aim]:
        """For each end, the aim that keeps it where `stance` has it."""
        aims = []
        for index, end in enumerate(self.body.ends):
            tip = self.body.tip(stance, index)
            aim = Aim(tip.origin, nearest_rotation(tip.linear) if end.oriented else None)
            if index in self.poles:
                pole, offset = self.poles[index]
                aim = replace(aim, pole=stance.motion.world(pole).origin, pole_offset=offset)
            aims.append(aim)
        return aims
