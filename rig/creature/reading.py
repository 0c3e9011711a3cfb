"""Reads the creature that an armature's settings describe, and the clip that it plays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from bpy.types import Object, Scene

from ...errors import Code, SurefootError
from ...locomotion.creature import ArmBones, BodyBones, Creature, LegBones
from ...locomotion.measuring import measure_creature
from ...locomotion.parts import Parts, find_parts
from ...maths.vectors import Array
from ...progress import Work, run
from ...skeleton.anatomy.roles import Role
from ...skeleton.clip import Clip
from ...skeleton.skeleton import Skeleton
from ..controls.probing import lags_of, poles_of
from ..controls.stand_in import StandIn
from ..keys.results import place_before_walk
from ..scene.channels import Place
from ..scene.checks import check_free_to_turn
from ..scene.dependencies import Dependencies
from ..scene.motion import Motion, Wanted
from ..scene.sampling import Sampler
from ..scene.scratch_rig import scratch_rig
from ..scene.skeletons import read_skeleton
from ..scene.skin import skin_points
from ..scene.validation import check_transforms
from ..settings.access import settings_of
from ..settings.creature import LegSettings
from ..settings.references import creature_references, remember_bone
from .anatomy import read_anatomy
from .evidence import body_bones


def read_creature(scene: Scene, rig: Object, before_walk: bool = False) -> Creature:
    """Where it stands now or, so that a walk does not depend on the current frame, where it stood `before_walk`."""
    settings, dependencies = settings_of(rig), Dependencies()
    _check_names(rig)
    with scratch_rig(scene, rig, place=place_before_walk(rig) if before_walk else None) as copy:
        stance = copy.clip(read_skeleton(rig))
        creature = measure_creature(
            rig.name,
            stance,
            [_leg_bones(leg) for leg in settings.legs],
            _body_bones(rig, stance.skeleton, dependencies),
            np.array(settings.body.forward)[:, None],
            partial(skin_points, rig),
        )
        steered = [leg for leg in creature.legs if leg.control]
        lags = iter(lags_of(copy, steered) if steered else ())
    for leg in creature.legs:
        keyed = [leg.control] if leg.control else [*leg.chain, *filter(None, [leg.carried])]
        check_free_to_turn(f"Leg '{leg.name}'", [Place(rig, bone) for bone in keyed], dependencies)
    legs = [
        replace(leg, poles=poles_of(rig, leg.chain[1], dependencies), lag=next(lags)) if leg.control else leg
        for leg in creature.legs
    ]
    return replace(creature, legs=legs)


def _check_names(rig: Object) -> None:
    settings, body = settings_of(rig), settings_of(rig).body
    if len(settings.legs) < 2:
        raise SurefootError(
            f"'{rig.name}' needs at least two legs. Use Find Legs, or add them in the Creature panel.",
            Code.BAD_CREATURE,
        )
    if not body.bone:
        raise SurefootError(
            f"'{rig.name}' has no Body bone. Use Find Legs, or pick it in the Creature panel.", Code.BAD_CREATURE
        )
    for group, name, _ in creature_references(rig):
        bone = getattr(group, name)
        if (bone or (group != body and name in ("root", "foot", "hand"))) and bone not in rig.pose.bones:
            label = group.bl_rna.properties[name].name
            raise SurefootError(
                f"'{rig.name}' has no bone '{bone}'. Pick the {label} again, or use Find Legs.", Code.NO_SUCH_BONE
            )
        remember_bone(rig, bone)


def _leg_bones(leg: LegSettings) -> LegBones:
    return LegBones(
        name=leg.name or leg.root,
        root=leg.root,
        foot=leg.foot,
        toe=leg.toe,
        pointed=leg.pointed,
        control=leg.control,
        heel_control=leg.heel_control,
        toe_control=leg.toe_control,
        own_sole=np.array([leg.heel, leg.tip]).T if leg.use_sole else None,
    )


def _body_bones(rig: Object, skeleton: Skeleton, dependencies: Dependencies) -> BodyBones:
    body, arms = settings_of(rig).body, []
    for arm in body.arms:
        poles = poles_of(rig, skeleton[arm.hand].parent, dependencies) if arm.control else ()
        arms.append(ArmBones(arm.name, arm.root, arm.hand, arm.control, poles))
    return BodyBones(
        bone=body.bone,
        root=body.root,
        chest=body.chest,
        head=body.head,
        tail=body.tail,
        arms=tuple(arms),
        constrained=frozenset(bone for bone in ("", *skeleton.names) if dependencies.constraints(Place(rig, bone))),
        shaped=frozenset(bone.name for bone in rig.pose.bones if bone.custom_shape),
    )


def read_parts(rig: Object, creature: Creature) -> Parts:
    skin = skin_points(rig, {bone.name for bone in creature.skeleton.bones}, np.inf)
    return find_parts(creature, read_anatomy(rig), skin)


def read_clip(scene: Scene, rig: Object, creature: Creature, frames: Array, others: Iterable[str] = ()) -> Clip:
    """The legs, the body, and the bones `others`, as Blender plays them."""
    bones = {"", creature.body.bone, *others, *(bone for leg in creature.legs for bone in leg.all_bones)}
    return run(reading_bones(scene, rig, creature.skeleton, frames, bones))


def stand_in_for(scene: Scene, rig: Object, creature: Creature, parts: Parts) -> StandIn | None:
    """For a rig that gains by one."""
    body, above = creature.body, body_bones(creature.skeleton)
    heads = [bone for bone, role in parts.roles.items() if role == Role.HEAD][:1]
    seats, face, riders = {*heads, *(limb.foot for limb in parts.limbs)}, set[str](), dict[str, str]()
    for bone, parent in above.items():
        if parent in seats or parent in riders:
            riders[bone] = parent
            face |= {bone} if parent in face or parent in heads else set()
    bones = {body.bone, body.head, *seats, *(leg.bones.toe for leg in creature.legs)}
    bones |= {*parts.bones, *parts.outline} - set(riders)
    return StandIn(scene, rig, creature.stance, bones, riders, face) if StandIn.suits(rig, bones) else None


def reading_bones(
    scene: Scene,
    rig: Object,
    skeleton: Skeleton,
    frames: Array,
    bones: Iterable[str],
    stand_in: StandIn | None = None,
    remember: bool = False,
) -> Work[Clip]:
    """Those bones alone, as Blender plays them."""
    places = {Place(rig, bone) for bone in ("", *bones)}
    if stand_in:
        motion = yield from stand_in.read({place.bone for place in places}, frames, remember)
    else:
        with Sampler(scene, Wanted(places), Dependencies()) as sampler:
            motion = yield from sampler.read(frames)
    check_transforms(f"The clip of '{rig.name}'", motion, [], places)
    read = Motion(frames, {place: motion.matrices[place] for place in places})
    return read.evaluated_clip(rig, skeleton)
