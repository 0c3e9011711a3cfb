"""A body as retargeting sees it: joints in creature space, named by what they are. It knows no roll and no rig."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import nearest_rotation
from ...maths.vectors import (
    Array,
    Y,
    across,
    apply,
    cross,
    dot,
    from_columns,
    identity,
    multiply,
    norm,
    transpose,
    unit,
)
from ...skeleton.anatomy.roles import BodyPlan, Role
from ...skeleton.bone import Bone
from ...skeleton.ik.hand import measure_hand
from ...skeleton.natural.physique import BodyLimb, Physique
from ...skeleton.skeleton import Skeleton
from ..creature import Creature, Leg
from ..parts import Parts, sole_points

FROM_BODY_AXES = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])[..., None]  # left, back, up to ahead, left, up
_TRUNK = {"pelvis": Role.PELVIS, "spine": Role.SPINE, "neck": Role.NECK, "head": Role.HEAD}
_RELAXED = 0.3  # of a fist


@dataclass(frozen=True)
class Body:
    """Standing, in creature space. `parents` lists the bones parents first, and `heads` (3, 1) are their joints.

    `lines` name runs of bones, such as "spine", "leg 0L" or "finger L 2"; a limb's has a bone for each long part.
    `points` (3, 1) are each leg's "end 0L", "ball 0L" and "knee axis 0L", and each "palm L".
    `frames` (3, 3, 1) say how a limb's parts lie, in a way that is alike on any body: along it, and about its hinge.
    `length` is a leg's, down to its end, and `stature` the hips' height. `girth` is the trunk's greatest half
    width, or 0 with no skin.
    """

    plan: str
    parents: dict[str, str]
    heads: dict[str, Array]
    lines: dict[str, list[str]]
    points: dict[str, Array]
    frames: dict[str, Array]
    length: float
    stature: float
    girth: float

    def keys(self, kind: str) -> list[str]:
        """Of its lines of that kind: "0L" and so on for "leg", or the sides for "arm"."""
        return [name.removeprefix(f"{kind} ") for name in self.lines if name.startswith(f"{kind} ")]

    def one(self, line: str) -> str:
        """The last bone of a line; empty if there is none."""
        return "".join(self.lines.get(line, [])[-1:])

    @cached_property
    def skeleton(self) -> Skeleton:
        """All its bones rest unturned, so that a bone's rotation in a clip is its turn since it stood."""
        bones = []
        for name, parent in self.parents.items():
            head, offset = tuple(self.heads[name][:, 0]), self.heads[name] - self.heads.get(parent, 0)
            bones.append(Bone(name, parent, head, head, self.length, Affine(identity(1), offset)))
        return Skeleton(bones)

    def girdle(self, row: int) -> Array:
        """(3, 1): the middle of that pair of legs' first joints."""
        return np.asarray(np.mean([self.heads[self.lines[f"leg {row}{side}"][0]] for side in "LR"], 0))

    @property
    def words(self) -> str:
        legs = len(self.keys("leg"))
        return {2: "a biped", 4: "a quadruped"}.get(legs * (self.plan != BodyPlan.SPLAYED), f"a crawler on {legs} legs")


def leg_keys(creature: Creature) -> list[str]:
    """Each leg's row from the back, and its side."""
    build = creature.build
    return [f"{row}{'L' if leg.side > 0 else 'R'}" for row, leg in zip(build.rows, build.legs, strict=True)]


def limb_frame(along: Array, hinge: Array) -> Array:
    hinge = unit(across(hinge, unit(along)), Y)
    return from_columns(unit(along), hinge, cross(unit(along), hinge))


def describe_body(creature: Creature, parts: Parts, physique: Physique) -> Body:
    build, parents = creature.build, _tree(creature, physique)
    heads = {bone: creature.head(bone) for bone in parents}
    lines = {name: [bone for bone in parents if physique.role(bone) == role] for name, role in _TRUNK.items()}
    lines["head"] = lines["head"][:1]
    lines["tail"] = [bone for bone in physique.tail if bone in parents]
    length = float(np.mean([leg.length for leg in build.legs]))
    bulks = [physique.bulks[bone] for bone in lines["pelvis"] + lines["spine"] if bone in physique.bulks]
    girth = max((bulk.width for bulk in bulks if not bulk.is_guessed), default=0.0)
    body = Body(physique.anatomy.plan.value, parents, heads, lines, {}, {}, length, float(build.hips[2].mean()), girth)
    if len(tail := lines["tail"]) > 1:
        body.frames[tail[0]] = limb_frame(heads[tail[-1]] - heads[tail[0]], Y)
    for index, key in enumerate(leg_keys(creature)):
        _add_leg(body, key, creature, index, sorted(parts.hinges[index]), physique)
    for limb in (limb for limb in physique.limbs if limb.is_arm):
        _add_arm(body, "L" if limb.side > 0 else "R", limb, physique, build.size)
    return body


def _tree(creature: Creature, physique: Physique) -> dict[str, str]:
    """One tree from the pelvis, without helpers. A foot that hangs from elsewhere hangs from its leg."""
    standing, above = physique.standing, dict[str, str]()
    on_legs = {bone for leg in creature.legs for bone in leg.all_bones}
    kept = [bone for bone in standing.names if physique.role(bone) not in (Role.ROOT, Role.HELPER) or bone in on_legs]
    top = next(bone for bone in kept if physique.role(bone) == Role.PELVIS)
    for bone in kept:
        above[bone] = next((own for own in standing.ancestors(bone) if own in above), top)
    for leg in creature.legs:
        above.setdefault(leg.chain[0], physique.pelvis)
        above |= dict(zip(leg.chain[1:], leg.chain, strict=False))
        above |= {bone: leg.chain[-1] for bone in (leg.bones.foot, leg.foot) if bone not in leg.chain}
        above |= {bone: leg.foot for bone in leg.toes if bone not in above}
    ordered = [top]
    for bone in ordered:
        ordered += [child for child, parent in above.items() if parent == bone and child != top]
    return {bone: above[bone] for bone in ordered} | {top: ""}


def _girdle(body: Body, physique: Physique, root: str) -> list[str]:
    """The bones that carry that limb alone."""
    line = list[str]()
    while physique.role(root := body.parents[root]) == Role.GIRDLE:
        line.insert(0, root)
    return line


def _add_leg(body: Body, key: str, creature: Creature, index: int, hinges: list[int], physique: Physique) -> None:
    leg: Leg = creature.legs[index]

    def standing(bone: str) -> Affine:
        return creature.to_creature @ creature.stance.world(bone)

    line = body.lines[f"leg {key}"] = [leg.chain[joint] for joint in (0, *hinges)]
    body.lines[f"hip {key}"] = _girdle(body, physique, leg.chain[0])
    body.lines[f"chain {key}"] = leg.chain
    end = body.points[f"end {key}"] = standing(leg.chain[-1]).carry(leg.point)
    bone, point = sole_points(creature, index)[1]
    body.points[f"ball {key}"] = end if leg.pointed else standing(bone).carry(point)
    if not leg.pointed:
        body.lines[f"foot {key}"], body.lines[f"toe {key}"] = (
            [leg.foot],
            [leg.bones.toe] * (leg.bones.toe in body.parents),
        )
        level = multiply(creature.to_creature.linear, transpose(leg.to_print.linear))
        body.frames.update(dict.fromkeys([leg.foot, *body.lines[f"toe {key}"]], level))
    limb = physique.limb_of(leg.chain[0])
    hinge = body.points[f"knee axis {key}"] = apply(FROM_BODY_AXES, limb.normal) if limb else Y
    if body.plan == BodyPlan.PLANTIGRADE_BIPED:
        joints = [*(body.heads[bone] for bone in line), end]
        body.frames.update({bone: limb_frame(joints[at + 1] - joints[at], hinge) for at, bone in enumerate(line)})


def _add_arm(body: Body, side: str, limb: BodyLimb, physique: Physique, size: float) -> None:
    into = multiply(FROM_BODY_AXES, transpose(physique.axes))  # from the physique's world
    upper, lower, hinge = limb.bones[0], limb.hinges[0], apply(FROM_BODY_AXES, limb.normal)
    last = physique.standing.stance.world(limb.path[-1])
    tip = body.heads[limb.path[-1]] + apply(into, apply(last.linear, limb.tips))
    wrist = body.heads[limb.end] if limb.end else tip
    body.lines[f"arm {side}"], body.lines[f"collar {side}"] = [upper, lower], _girdle(body, physique, upper)
    body.lines[f"reach {side}"], body.points[f"palm {side}"], body.points[f"wrist {side}"] = limb.path, wrist, wrist
    body.frames[upper] = limb_frame(body.heads[lower] - body.heads[upper], hinge)
    body.frames[lower] = limb_frame(wrist - body.heads[lower], hinge)
    if not limb.end:
        return
    hand, frame = measure_hand(physique, limb, size), multiply(into, nearest_rotation(last.linear))
    along, normal = (apply(frame, hand.axes[:, axis]) for axis in (0, 1))
    # Some hands are several palms side by side on the forearm.
    beside = [bone for bone, parent in body.parents.items() if parent == body.parents[limb.end] and bone != limb.end]
    palms = [*(bone for bone in beside if physique.role(bone) in (Role.HAND, Role.FINGER)), limb.end]
    body.lines[f"hand {side}"] = palms
    below = set(physique.standing.descendants(lower)) - set(physique.standing.descendants(limb.end))
    body.lines[f"twist {side}"] = [bone for bone in body.parents if bone in below and physique.role(bone) == Role.TWIST]
    body.frames.update(dict.fromkeys(palms, limb_frame(along, normal)))
    body.points[f"palm {side}"] = wrist + apply(frame, hand.palm)
    to_thumb = cross(hand.axes[:, 1], hand.axes[:, 0]) * limb.side
    fingers = sorted(hand.fingers, key=lambda finger: -dot(finger.joints[:, :1], to_thumb)[0])
    others = [finger for finger in fingers if not finger.is_thumb]
    for finger in fingers if len(fingers) > 1 else ():  # a capture's one finger is seldom more than noise
        body.lines[f"finger {side} {0 if finger.is_thumb else [id(own) for own in others].index(id(finger)) + 1}"] = (
            finger.bones
        )
        for bone, link, fist in zip(finger.bones, np.diff(finger.joints).T[..., None], finger.fist, strict=True):
            if norm(link)[0]:
                body.frames[bone] = limb_frame(apply(frame, link), apply(frame, finger.axis))
                body.points[f"curl {bone}"] = apply(frame, finger.axis) * fist * _RELAXED
