"""The creature that an armature's settings describe, checked, and measured in its stance."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..errors import SurefootError
from ..maths.affine import Affine
from ..maths.rotations import about
from ..maths.vectors import Array, X, Y, apply, norm
from ..rig.scene.channels import Place
from ..rig.scene.checks import bone_path, check_free_to_turn
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.scratch_rig import scratch_rig
from ..rig.scene.selection import is_end_marker
from ..rig.scene.skin import far_end, skin_points
from ..rig.settings.references import creature_references, remember_bone
from ..skeleton.anatomy.ends import gaps_to_end, has_true_tail
from .build import Build, Leg, Sole, read_sole


@dataclass(frozen=True)
class LegRig:
    """`chain` runs from the root to the bone that reaches, with `point` (3, 1) in that bone's space.

    `foot` is the bone that stands, and `ankle` (3, 1) that same point in its space. A `loose` foot hangs from
    elsewhere, and is moved by itself. `followers` are poles that go with the body.
    `to_print` carries the foot from its stance in the world to its footprint's frame.
    """

    settings: Any
    name: str
    chain: list[str]
    point: Array
    foot: str
    ankle: Array
    toes: list[str]
    loose: bool
    skinned: bool
    followers: list[str]
    to_print: Affine

    @property
    def control(self) -> str:
        return self.settings.control

    @property
    def pointed(self) -> bool:
        return self.settings.pointed

    @property
    def carried(self) -> str:
        """The bone that is put where the foot should be: its control, a loose foot, or none."""
        return self.control or self.settings.foot * self.loose


@dataclass(frozen=True)
class Creature:
    """`stance` holds each bone's world matrix, and the object's under "". `to_creature` leads on from the world."""

    rig: Object
    legs: list[LegRig]
    build: Build
    stance: dict[str, Affine]
    to_creature: Affine

    @property
    def body(self) -> Any:
        return self.rig.surefoot.body

    def place(self, bone: str) -> Place:
        return Place(self.rig, bone)

    def head(self, bone: str) -> Array:
        """(3, 1) in creature space."""
        return self.to_creature.carry(self.stance[bone].origin)

    def on_bone(self, leg: LegRig, bone: str, point: Array) -> Array:
        """A point (3,) of the footprint's frame, in the space of one of the foot's bones."""
        return (leg.to_print @ self.stance[bone]).inverted().carry(point[:, None])


def read_creature(scene: Scene, rig: Object) -> Creature:
    settings, dependencies = rig.surefoot, Dependencies()
    _check_names(rig)
    with scratch_rig(scene, rig) as copy:
        stance = {name: Affine.of(copy.stance[index]) for name, index in copy.index.items()} | {
            "": Affine.of(copy.world)
        }
    forward = apply(stance[""].linear, np.array(settings.body.forward)[:, None])
    if not np.isfinite(copy.stance).all() or not norm(forward[:2])[0] > 0.3 * norm(forward)[0] > 0:
        raise SurefootError(f"'{rig.name}' does not face along the ground. Stand it upright, or set its Facing.")
    chains = [_chain(rig, leg, stance) for leg in settings.legs]
    hips = np.concatenate([stance[chain[0]].origin for chain, _, _ in chains], 1)
    heading = about(np.eye(3)[:, 2:], np.arctan2(forward[1], forward[0]))
    level = Affine(heading, hips.mean(1, keepdims=True) * [[1], [1], [0]]).inverted()
    size = float(np.mean([_length(stance, chain, point) for chain, point, _ in chains]))
    if not size > 0:
        raise SurefootError(f"The legs of '{rig.name}' have no length. Pick their Root and Foot bones again.")
    feet = {name for leg in settings.legs for name in _foot_bones(rig, leg)}
    skin = skin_points(rig, feet, 0.8 * size / float(np.cbrt(abs(np.linalg.det(copy.world[:3, :3])))))

    chains = [
        _to_skin_tip(rig, leg, chain, skin, stance, size) for leg, chain in zip(settings.legs, chains, strict=True)
    ]
    read = [
        _read_leg(rig, leg, *found, stance, level, skin, size, dependencies)
        for leg, found in zip(settings.legs, chains, strict=True)
    ]
    floor = float(np.mean([leg.home[2] for _, leg in read]))
    down = np.array([0, 0, floor])
    legs = [Leg(leg.hip - down, leg.home * (1, 1, 0), leg.sole, leg.length, leg.span, leg.links) for _, leg in read]
    to_creature = Affine(level.linear, level.origin - down[:, None])
    trunk = [*(chain[0] for chain, _, _ in chains), *filter(None, (settings.body.head, settings.body.tail))]
    trunk_points = to_creature.carry(np.concatenate([stance[name].origin for name in trunk], 1))
    return Creature(rig, [leg for leg, _ in read], Build(legs, trunk_points), stance, to_creature)


def _check_names(rig: Object) -> None:
    settings, body = rig.surefoot, rig.surefoot.body
    if len(settings.legs) < 2:
        raise SurefootError(f"'{rig.name}' needs at least two legs. Use Find Legs, or add them in the Creature panel.")
    if not body.bone:
        raise SurefootError(f"'{rig.name}' has no Body bone. Use Find Legs, or pick it in the Creature panel.")
    for group, name, _ in creature_references(rig):
        bone = getattr(group, name)
        if (bone or (group != body and name in ("root", "foot", "hand"))) and bone not in rig.pose.bones:
            label = group.bl_rna.properties[name].name
            raise SurefootError(f"'{rig.name}' has no bone '{bone}'. Pick the {label} again, or use Find Legs.")
        remember_bone(rig, bone)


def _foot_bones(rig: Object, leg: Any) -> list[str]:
    foot = rig.data.bones[leg.foot]
    if leg.pointed:
        return [foot.name, *([foot.parent.name] if foot.parent and is_end_marker(foot) else [])]
    return [foot.name, *(bone.name for bone in foot.children_recursive if bone.use_deform or is_end_marker(bone))]


def _chain(rig: Object, leg: Any, stance: dict[str, Affine]) -> tuple[list[str], Array, bool]:
    """The bones from the root to the one that reaches, the reaching point, and whether the foot is loose."""
    root, foot = rig.data.bones[leg.root], rig.data.bones[leg.foot]
    end, point, loose = foot, np.zeros((3, 1)), root not in foot.parent_recursive
    if loose:

        def gap(bone: Any) -> float:
            return float(gaps_to_end(bone, stance[bone.name], stance[foot.name].origin)[0])

        end = min([root, *root.children_recursive], key=gap)
        point = stance[end.name].inverted().carry(stance[foot.name].origin)
    elif leg.pointed and (is_end_marker(foot) or not has_true_tail(foot)) and foot.parent != root:
        end = foot.parent
        point = stance[end.name].inverted().carry(stance[foot.name].origin)
    elif leg.pointed:
        point = Y * foot.length
    chain = [bone.name for bone in bone_path(rig, root.name, end.name, f"Leg '{leg.name or leg.root}'")]
    if len(chain) + bool(point.any()) < 3:
        raise SurefootError(
            f"Leg '{leg.name or leg.root}' has no knee between '{leg.root}' and '{leg.foot}'. Pick a higher Root."
        )
    return chain, point, loose


def _to_skin_tip(
    rig: Object,
    leg: Any,
    found: tuple[list[str], Array, bool],
    skin: dict[str, Array],
    stance: dict[str, Affine],
    size: float,
) -> tuple[list[str], Array, bool]:
    """glTF and FBX lose a last bone's tail. A pointed leg whose skin plainly ends elsewhere ends there."""
    (chain, point, loose), foot = found, rig.data.bones[leg.foot]
    if not leg.pointed or leg.control or loose or foot.children or is_end_marker(foot) or leg.foot not in skin:
        return found
    tip = far_end(foot, skin[leg.foot])
    if tip is None or not norm(stance[leg.foot].carry(tip) - stance[chain[-1]].carry(point))[0] > 0.1 * size:
        return found
    return list(dict.fromkeys([*chain, leg.foot])), tip, False


def _length(stance: dict[str, Affine], chain: list[str], point: Array) -> float:
    joints = [stance[name].origin for name in chain] + [stance[chain[-1]].carry(point)]
    return float(norm(np.diff(np.concatenate(joints, 1))).sum())


def _read_leg(
    rig: Object,
    leg: Any,
    chain: list[str],
    point: Array,
    loose: bool,
    stance: dict[str, Affine],
    level: Affine,
    skin: dict[str, Array],
    size: float,
    dependencies: Dependencies,
) -> tuple[LegRig, Leg]:
    name, bones = leg.name or leg.root, _foot_bones(rig, leg)
    keyed = [leg.control] if leg.control else [*chain, *([leg.foot] if loose else [])]
    check_free_to_turn(f"Leg '{name}'", [Place(rig, bone) for bone in keyed], dependencies)
    hip, end = (level.carry(spot) for spot in (stance[chain[0]].origin, stance[chain[-1]].carry(point)))
    cloud = np.concatenate(
        [np.empty((3, 0)), *((level @ stance[bone]).carry(skin[bone]) for bone in bones if bone in skin)], 1
    )
    upright, nothing = level, np.zeros(3)
    if leg.pointed:
        if leg.use_sole:
            end = level.carry(stance[leg.foot].carry(np.array(leg.tip)[:, None]))
        elif cloud.shape[1] and not leg.control:  # the skin may end a little beyond the bone
            end = end - np.array([[0], [0], [np.clip(end[2, 0] - cloud[2].min(), 0, 0.05 * size)]])
        point = (level @ stance[chain[-1]]).inverted().carry(end)
        sole, origin = Sole(nothing, nothing, nothing, nothing), end[:, 0]
    else:
        splay = np.arctan2((end - hip)[1], (hip - end)[2])
        if not cloud.shape[1] and abs(splay[0]) > 0.2:  # mocap skeletons spread their legs, feet and all
            turn = about(X, -splay)
            upright = Affine.about(turn, end) @ level
        ends = [stance[bone].origin for bone in bones]
        ends += [stance[b].carry(Y * rig.data.bones[b].length) for b in bones if ends_foot(rig.data.bones[b])]
        joints = upright.carry(np.concatenate(ends, 1))
        if leg.use_sole:
            cloud = (upright @ stance[leg.foot]).carry(np.array([leg.heel, leg.tip]).T)
            cloud[2] = cloud[2].min()
        toe = upright.carry(stance[leg.toe].origin)[:, 0] if bends(leg) else None
        sole = read_sole(end[:, 0], joints, cloud, toe, size)
        origin = end[:, 0] - sole.ankle
    found = Leg(
        hip[:, 0],
        origin,
        sole,
        _length(stance, chain, point),
        float(norm(end - hip)[0]),
        len(chain) - (not point.any()),
    )
    if leg.control and found.links > 2 and leg.toe == "" and not leg.pointed:
        # A paw's rig sets some of its joints itself, so it reaches no further than it stands.
        found = replace(found, length=min(found.length, 0.97 * found.span))
    to_print = Affine(upright.linear, upright.origin - origin[:, None])
    followers = poles_of(rig, chain, dependencies) if leg.control else []
    # A clip need not move a loose foot that carries no skin, so a pointed leg then stands on its own end.
    foot = chain[-1] if leg.pointed and not (loose and cloud.shape[1]) else leg.foot
    return LegRig(
        leg,
        name,
        chain,
        point,
        foot,
        point if foot == chain[-1] else (stance[foot].inverted() @ stance[chain[-1]]).carry(point),
        [] if leg.pointed else bones[1:],
        loose,
        bool(cloud.shape[1]),
        followers,
        to_print,
    ), found


def bends(leg: Any) -> bool:
    """Whether the leg has a toe that keys can bend."""
    return bool(leg.toe and (not leg.control or leg.toe_control or leg.heel_control))


def ends_foot(bone: Any) -> bool:
    return not bone.children and has_true_tail(bone) and not is_end_marker(bone)


def poles_of(rig: Object, bones: list[str], dependencies: Dependencies) -> list[str]:
    """The free pole bones of the IK constraints that pose these bones' own limb."""
    poles = []
    for place in dependencies.upstream([Place(rig, bones[1])]):
        for _, constraint in dependencies.constraints(place):
            if (
                constraint.type == "IK"
                and constraint.pole_target == rig
                and constraint.pole_subtarget in rig.pose.bones
            ):
                poles.append(Place(rig, constraint.pole_subtarget))
    return [pole.bone for pole in dict.fromkeys(poles) if not dependencies.constraints(pole)]
