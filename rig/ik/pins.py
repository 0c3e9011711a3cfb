"""States a figure's pins, and the joints that are dragged or held, as the effectors of one body."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import radians

from bpy.types import Object, PoseBone

from ...errors import Code, SurefootError
from ...maths.rotations import nearest_rotation
from ...skeleton.anatomy.limbs import first_fork, foot_above, limb_to_drag
from ...skeleton.clip import Clip
from ...skeleton.ik.full_body import Effector, Trunk
from ...skeleton.ik.limb_ik import Target
from ...skeleton.natural.natural_ik import NaturalIK
from ...skeleton.skeleton import MOST_BONES
from ...solvers.chain import Options
from ..scene.motion import Motion, Wanted
from ..settings.access import settings_of
from .body import RigBody
from .chain_plan import ChainPlan, plan_chain
from .figure import Figure
from .floor import floor_height, soles_of
from .obstacles import obstacles_in

_BENT = radians(12)


@dataclass(frozen=True)
class Grip:
    """A joint that is moved: a bone's head or tail, its rotation too if `oriented`.

    `length` is how many bones turn; 0 takes the limb's own. `weight` settles disputes between pins.
    One that `swivels` is an elbow or a knee that goes round its limb, while the hand or foot stays.
    """

    bone: str
    use_tail: bool = False
    oriented: bool = False
    length: int = 0
    weight: float = 1.0
    swivels: bool = False


def pinned_bones(rig: Object) -> list[PoseBone]:
    return [bone for bone in rig.pose.bones if settings_of(bone).pin != "NONE"]


def pins_of(rig: Object) -> list[Grip]:
    pins = {bone.name: settings_of(bone) for bone in pinned_bones(rig)}
    return [Grip(name, pin.use_pin_tail, pin.pin == "BOTH", weight=pin.pin_weight) for name, pin in pins.items()]


def with_swivels(figure: Figure, grips: Sequence[Grip], pins: Sequence[Grip]) -> tuple[list[Grip], list[Grip]]:
    """The grips, which swivel only if they are knees or elbows that can; and the pins that their hands and feet lack.

    A straight limb has no way round, so its elbow is moved instead, unless the hand is pinned.
    """
    settled, added, bones = [], [], figure.rig.pose.bones
    for grip in grips:
        limb = figure.physique.limb_of(grip.bone) if figure.physique and grip.swivels and not grip.use_tail else None
        if limb and grip.bone == limb.hinges[0] and figure.has(last := limb.path[-1]):
            is_pinned = any(last in figure.line(pin.bone) for pin in pins)
            root, middle = bones[limb.bones[0]].head, bones[grip.bone].head
            end = bones[last].head if limb.end else bones[last].tail
            if is_pinned or (middle - root).angle(end - middle, 0) > _BENT:
                settled.append(grip)
                added += [] if is_pinned else [Grip(last, not limb.end, bool(limb.end))]
                continue
        settled.append(replace(grip, swivels=False))
    return settled, added


class PinnedBody:
    """`body` has one effector for each grip, and then one for each pin that they may disturb.

    The grips lie below one root bone. An effector that an enabled chain also ends on takes that chain's pole and
    obstacles.
    """

    def __init__(self, figure: Figure, grips: Sequence[Grip], pins: Sequence[Grip]) -> None:
        self.rig, self._figure, self._skeleton = figure.rig, figure, figure.skeleton()
        self._plans: dict[int, ChainPlan] = {}
        effectors = [replace(self._effector(grip, index), yields=True) for index, grip in enumerate(grips)]
        gripped = [grip.bone for grip in grips]
        pins = [pin for pin in pins if pin.bone not in gripped]
        trunk = self._trunk(effectors, [pin.bone for pin in pins])
        gripping = {joint for effector in effectors for joint in effector.joints}
        kept: dict[str, Grip] = {}
        for pin in pins:
            foot = foot_above(self._skeleton, pin.bone, pin.use_tail, self._hips(pin.bone))
            grip = pin
            if foot and gripping.isdisjoint(self._skeleton.ancestors(pin.bone)) and foot not in gripped:
                grip = Grip(foot, oriented=True, weight=pin.weight)  # a toe is kept by its foot, so the heel stays up
            if self._is_below(grip.bone, trunk.top):
                kept[grip.bone] = grip
        for grip in kept.values():
            effector = self._effector(grip, len(effectors))
            bones = [name for name in effector.bones if self._is_below(name, trunk.top)]
            effectors.append(replace(effector, bones=bones, weight=grip.weight))
        self.body = RigBody(figure, effectors, trunk)
        self._has_floor = settings_of(self.rig).use_floor

    def _is_below(self, bone: str, top: str) -> bool:
        return bone == top or top in self._skeleton.ancestors(bone)

    def _hips(self, bone: str) -> str:
        """The bone that carries the body which `bone` is part of: the chosen one, else the first fork; or none."""
        if chosen := self._figure.hips:
            if chosen not in self._skeleton:
                raise SurefootError(
                    f"'{self.rig.name}' has no bone '{chosen}'. Pick its Hips again, or clear the field.",
                    Code.NO_SUCH_BONE,
                )
            return chosen if self._is_below(bone, chosen) else ""
        fork = first_fork(self._skeleton, bone)
        return fork if fork and not self._figure.is_locked(fork) else ""

    def _effector(self, grip: Grip, index: int) -> Effector:
        skeleton, bone = self._skeleton, grip.bone
        if grip.length:
            line = [*reversed(skeleton.ancestors(bone)[: MOST_BONES - 1]), bone]
            bones = line[-(grip.length + (not grip.use_tail)) :]
        else:
            bones = self._figure.trimmed(limb_to_drag(skeleton, bone, grip.use_tail, self._hips(bone)))
        for place, chain in enumerate(settings_of(self.rig).chains):
            if chain.enabled and (chain.tip, chain.use_tail) == (bone, grip.use_tail):
                self._plans[index] = plan_chain(self.rig, place)
                own = self._plans[index].skeleton.names
                bones = bones if grip.length else [name for name in self._figure.line(bone) if name in own]
                break
        reach = skeleton[bone].length if grip.use_tail else 0.0
        is_chosen, options = bool(grip.length) or index in self._plans, Options(use_restarts=False)
        return Effector(bones, reach, grip.oriented, options=options, chosen=is_chosen, swivels=grip.swivels)

    def _trunk(self, effectors: list[Effector], pins: list[str]) -> Trunk:
        settings, skeleton, first = settings_of(self.rig), self._skeleton, effectors[0].bones[0]
        hips, give = self._hips(first), settings.spine_give if settings.use_whole_body else 0.0
        line = [first, *skeleton.ancestors(first)]
        top = next((own for own in line if all(self._is_below(e.bones[0], own) for e in effectors)), "")
        if not top:
            raise SurefootError(
                f"Bones '{first}' and '{effectors[-1].bones[0]}' of '{self.rig.name}' hang from no common bone, "
                "so they cannot move together. Turn X-Mirror off.",
                Code.BAD_CHAIN,
            )
        below_hips = bool(hips) and self._is_below(top, hips)
        if any(len(e.bones) == 1 and not e.reach for e in effectors):  # no joint above it turns, so all is carried
            top = hips if below_hips else top
            movable = not skeleton[top].connected and not self._figure.is_locked(top)
            return Trunk(top, give, movable, turns=effectors[0].oriented or (not hips and bool(pins)))
        if below_hips and settings.use_whole_body and any(self._is_below(pin, hips) for pin in pins):
            return Trunk(hips, give, shifts=not skeleton[hips].connected)
        return Trunk(top)

    def guides(self) -> Wanted:
        """What `targets` needs."""
        plans = self._plans.values()
        guides = [*(plan.pole for plan in plans), *(entry.place for plan in plans for entry in plan.keep_out)]
        if self._figure.physique and self._has_floor:
            guides += soles_of(self.rig, self._figure.physique)
        return Wanted({place for place in guides if place})

    def targets(self, clip: Clip, motion: Motion) -> list[Target]:
        """For each effector, the target that keeps it where `clip` has it. Also tells the body its floor."""
        targets, ik = [], self.body.ik
        if isinstance(ik, NaturalIK) and self._has_floor:
            pinned = [ik.manner.physique.limb_of(own.bones[-1]) for own in ik.effectors if not own.yields]
            stands = any(limb and not limb.is_arm for limb in pinned)
            ik.floor = floor_height(self.rig, ik.manner.physique, motion, stands)
        for index, effector in enumerate(self.body.ik.effectors):
            tip = self.body.ik.tip(clip, index)
            target = Target(tip.origin, nearest_rotation(tip.linear) if effector.oriented else None)
            if plan := self._plans.get(index):
                target = replace(target, obstacles=obstacles_in(plan.keep_out, motion))
                if plan.pole:
                    target = replace(target, pole=motion.world(plan.pole).origin, pole_offset=plan.settings.pole_offset)
            targets.append(target)
        return targets
