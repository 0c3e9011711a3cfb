"""Setting chains up: add, remove, reorder, mirror, and snap their guides to the pose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ..errors import Code, Notice, SurefootError
from ..maths.affine import Affine
from ..maths.rotations import about, nearest_rotation
from ..maths.vectors import apply, norm, unit
from ..rig.ik.chain_goals import read_limb
from ..rig.ik.chain_plan import ChainPlan, chain_index, plan_chain, trunk_of
from ..rig.ik.hints import limb_hints
from ..rig.ik.lookers import pick_lookers
from ..rig.ik.obstacle_twins import mirror_obstacles, twin_object
from ..rig.joints.links import rest_frame
from ..rig.joints.lookup import find_joint, joint_path, selected_joints
from ..rig.joints.mirroring import carried_over, mirror_limit, twin_joints
from ..rig.joints.parts import ready_parts
from ..rig.joints.picking import pick_parts
from ..rig.overlays.guides import new_empty, put
from ..rig.scene.channels import Place
from ..rig.scene.checks import check_free_to_turn
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import as_it_stands, current_frame, layer_of, scene_of
from ..rig.scene.sampling import read_evaluated
from ..rig.scene.skeletons import read_skeleton
from ..rig.settings.access import settings_of
from ..rig.settings.lists import remove_item
from ..rig.settings.references import follow_chain_order
from ..skeleton.anatomy.picking import pick_chains
from ..skeleton.ik.limb_clip import LimbClip
from ..skeleton.ik.limb_ik import Target, state_chain
from ..skeleton.ik.limb_lean import with_still_trunk
from ..solvers.solve import bend_direction
from .parts.arguments import as_names
from .preflight import preflight
from .report import Report

_IN_FRONT = 3.0  # chain lengths from the eye to a new target
_MIRRORED = (
    "enabled",
    "influence",
    "use_tail",
    "use_far_end",
    "goal",
    "use_upright",
    "lag",
    "use_rotation",
    "use_roll",
    "solver",
    "iterations",
    "tolerance",
    "angle_tolerance",
    "use_finish",
    "softness",
    "stretch",
    "weight",
    "thickness",
)


@contextmanager
def _adding(rig: Object) -> Iterator[None]:
    """If anything is raised, the chains and empties made in the block go again."""
    chains, objects = settings_of(rig).chains, set(bpy.data.objects)
    count = len(chains)
    try:
        yield
    except BaseException:
        while len(chains) > count:
            chains.remove(len(chains) - 1)
        for ob in set(bpy.data.objects) - objects:
            bpy.data.objects.remove(ob)
        raise


def add_chain(
    rig: Object, *, bones: Sequence[str] | None = None, use_tail: bool | None = None, goal: str = "REACH"
) -> Report:
    """Add a chain for each run of the selected bones, or of `bones`, with a target and pole that change nothing.

    A root and a tip are enough, and one bone stands for the limb that ends in it.
    `use_tail` overrules the choice between the tip's head and tail.
    `goal` is REACH, or AIM to look at the target. To lie along a curve, set the chain's `goal` to CURVE afterwards.
    With the `goal` AIM the target is put in front of the tip, and if no fitting bones are selected the chain is the
    neck and head.
    On an object that is no armature the bones are objects: itself, or those parented below it.
    """
    preflight(rig, of_joints=True)
    if goal not in ("REACH", "AIM"):
        raise SurefootError(
            f"'{rig.name}' cannot be given a chain with the goal {goal!r}. Use REACH or AIM; for a curve, change the "
            "chain's Goal afterwards.",
            Code.BAD_OPTION,
        )
    names = selected_joints(rig) if bones is None else as_names(bones)
    if not names and rig.type != "ARMATURE":
        raise SurefootError(f"No part of '{rig.name}' is selected. Select a chain's two ends.", Code.NOTHING_SELECTED)
    if not names and goal == "REACH":
        raise SurefootError(
            f"No bone of '{rig.name}' is selected. Select a limb's bones in Pose Mode.", Code.NOTHING_SELECTED
        )
    for name in names:
        joint_path(rig, name, name, "The new chain")
    settings, added = settings_of(rig), []
    if rig.type != "ARMATURE":
        picks = pick_parts(rig, names, goal == "AIM")
    else:
        picks = pick_lookers(rig, names, bones is not None) if goal == "AIM" else pick_chains(read_skeleton(rig), names)
    with _adding(rig):
        for pick in picks:
            chain = settings.chains.add()
            chain.root, chain.tip, chain.goal = pick.root, pick.tip, goal
            chain.use_tail = pick.use_tail if use_tail is None else use_tail
            if rig.type != "ARMATURE":
                chain.use_far_end = chain.use_tail
                ready_parts(rig)
            if goal == "AIM":
                check_free_to_turn("Look At", plan_chain(rig, len(settings.chains) - 1).turned, Dependencies())
            _snap(rig, len(settings.chains) - 1, make_pole=True)
            added.append(f"'{chain.name}'")
    settings.active_chain = len(settings.chains) - 1
    return Report(f"Added chain {', '.join(added)}")


def remove_chain(rig: Object, *, chain: str | int | None = None) -> Report:
    """Remove a chain, the active one by default, and its influence keys. Baked keys, target and pole stay."""
    preflight(rig, of_joints=True)
    name = remove_item(settings_of(rig), "chains", "active_chain", chain_index(rig, chain))
    follow_chain_order(rig, removed=True)
    return Report(f"Removed chain '{name}'")


def move_chain(rig: Object, *, chain: str | int | None = None, by: int = 1) -> Report:
    """Move a chain down the list, or up it if `by` is negative. Its influence keys go with it."""
    preflight(rig, of_joints=True)
    settings, index = settings_of(rig), chain_index(rig, chain)
    name, place = settings.chains[index].name, max(0, min(index + by, len(settings.chains) - 1))
    try:
        settings.chains.move(index, place)
    except TypeError as error:
        raise SurefootError(
            f"Chain '{name}' comes from the library of '{rig.name}'. Reorder it there.", Code.LINKED
        ) from error
    follow_chain_order(rig)
    settings.active_chain = place
    return Report(f"Moved chain '{name}'")


def mirror_chain(rig: Object, *, chain: str | int | None = None) -> Report:
    """Copy a chain, its obstacles and its bones' limits to the other side, or update the chain that is there."""
    preflight(rig, of_joints=True)
    chains = settings_of(rig).chains
    index = chain_index(rig, chain)
    names = plan_chain(rig, index).skeleton.names
    twins, mirror = twin_joints(rig, names)
    place: int = next(
        (i for i, other in enumerate(chains) if (other.root, other.tip) == (twins[0], twins[-1])), len(chains)
    )
    with _adding(rig):
        is_new = place == len(chains)
        if is_new:
            chains.add()
        source, twin = chains[index], chains[place]
        if is_new and bpy.utils.flip_name(source.name) != source.name:
            twin.name = bpy.utils.flip_name(source.name)
        twin.root, twin.tip, twin.pole_offset = twins[0], twins[-1], -source.pole_offset
        for name in _MIRRORED:
            setattr(twin, name, getattr(source, name))
        for role, bone in (("target", "subtarget"), ("pole_target", "pole_subtarget")) if is_new else ():
            found = _twin_guide(getattr(source, role), getattr(source, bone))
            if found:
                setattr(twin, role, found.ob)
                setattr(twin, bone, found.bone)
        own, other = find_joint(rig, names[-1]), find_joint(rig, twins[-1])
        twin.aim_axis = carried_over(own, other, mirror) @ source.aim_axis
        if rig.type != "ARMATURE":
            scaled = [rest_frame(tip).to_3x3() @ Matrix.Diagonal(tip.scale) for tip in (own, other)]
            twin.tip_offset = scaled[1].inverted_safe() @ mirror @ scaled[0] @ source.tip_offset
            ready_parts(rig)
        plan_chain(rig, place)
        for name, twin_name in zip(names, twins, strict=True):
            if name != twin_name:
                mirror_limit(find_joint(rig, name), find_joint(rig, twin_name), mirror)
        if twin.goal != "CURVE":
            _snap(rig, place, make_pole=source.pole_target is not None, only_new=True)
        notes = mirror_obstacles(scene_of(rig), source, twin, mirror)
    if twin.target is None:
        notes.append(Notice(f"Chain '{twin.name}' has no curve yet. Pick one as its Target", Code.BAD_CHAIN))
    settings_of(rig).active_chain = place
    return Report(f"Mirrored chain '{source.name}' to '{twin.name}'", warnings=tuple(notes))


def _twin_guide(ob: Object | None, bone: str) -> Place | None:
    if ob is None:
        return None
    if bone and ob.pose:
        other = bpy.utils.flip_name(bone)
        return Place(ob, other) if other != bone and other in ob.pose.bones else None
    twin = twin_object(ob)
    return Place(twin) if twin else None


def snap_chain(rig: Object, *, chain: str | int | None = None) -> Report:
    """Move a chain's target and pole to where they leave the present pose as it is. A missing target is made."""
    preflight(rig, of_joints=True)
    index = chain_index(rig, chain)
    settings = settings_of(rig).chains[index]
    if settings.goal == "CURVE":
        raise SurefootError(
            f"Chain '{settings.name}' lies along a curve, which cannot be snapped. Edit the curve.", Code.BAD_CHAIN
        )
    if settings.trace and settings.goal == "REACH":
        raise SurefootError(
            f"Chain '{settings.name}' traces '{settings.trace.name}'. Clear its Trace to use a target.", Code.BAD_CHAIN
        )
    for role in ("target", "pole_target"):
        ob = getattr(settings, role)
        if ob and ob.library:
            raise SurefootError(
                f"'{ob.name}' is linked from a library and cannot be moved. Pick a local object.", Code.LINKED
            )
    deleted = [
        role
        for role in ("target", "pole_target")
        if getattr(settings, role) and not getattr(settings, role).users_collection
    ]
    for role in deleted:
        setattr(settings, role, None)
    _snap(rig, index, make_pole="pole_target" in deleted)
    return Report(f"Snapped the target and pole of '{settings.name}' to the pose")


def _snap(rig: Object, index: int, make_pole: bool, only_new: bool = False) -> None:
    scene, plan = scene_of(rig), plan_chain(rig, index)
    with as_it_stands(scene, [plan.bones[-1], *plan.guides]) as layer:
        layer.update()
        limb = read_limb(plan, read_evaluated(plan.wanted(), layer.depsgraph, current_frame(scene)))
        if plan.goal == "AIM":
            if plan.target is None or not only_new:
                _snap_sight(scene, plan, limb)
            return
        trunk = 0 if plan.pulls else trunk_of(plan)
        limb = with_still_trunk(limb, trunk)
        rotation = nearest_rotation(limb.tip.linear)
        target = Target(limb.tip.origin, rotation if plan.oriented else None)
        chain = state_chain(limb, target, limb_hints(plan.bones[: len(plan.limits)], plan.bones[-1]))
        length, settings = _size(plan, float(chain.length[0])), plan.settings
        if plan.target is None:
            settings.target = new_empty(scene, rig, f"Target {plan.name}", "CUBE", 0.07 * length)
        if plan.target is None or not only_new:
            matrix = Matrix(Affine(rotation, limb.tip.origin).matrix().tolist())
            put(scene, plan.target or Place(settings.target), matrix, rotate=True)
        side = bend_direction(replace(chain, pole=None), plan.options.solver)
        make_pole &= not (plan.linkage.mounts and plan.limits[0].is_hinge)  # a turntable leaves a pole no say
        if side is None or (only_new if plan.pole else not make_pole):
            return
        end = chain.goal.position - (apply(chain.goal.orientation, chain.goal.point) if plan.oriented else 0)
        start = chain.tree.pose(chain.tree.rotations).heads[:, trunk]
        side = apply(about(unit(end - start), np.array([-settings.pole_offset])), side)
        if plan.pole is None:
            settings.pole_target = new_empty(scene, rig, f"Pole {plan.name}", "SPHERE", 0.04 * length)
        pole = limb.space.inverted().carry((start + end) / 2 + side * length)[:, 0]
        put(scene, plan.pole or Place(settings.pole_target), Matrix.Translation(pole.tolist()), rotate=False)


def _size(plan: ChainPlan, length: float) -> float:
    """What a chain's empties are sized by: its length and travel or, for a lamp that has neither, its drawn size."""
    travel = sum(limit.slide.high - limit.slide.low for limit in plan.limits if limit.slide)
    return length + travel or plan.bones[-1].ob.dimensions.length or plan.bones[-1].ob.empty_display_size


def _snap_sight(scene: Scene, plan: ChainPlan, limb: LimbClip) -> None:
    """Put the target on the line of sight, as far off as it was."""
    eye, ahead = plan.sight.line(limb.clip.world(plan.bones[-1].name))
    length = _size(plan, float(norm(limb.model[0].offsets).sum() + norm(limb.model[1])[0]))
    far = _IN_FRONT * length
    if plan.target is None:
        plan.settings.target = new_empty(scene, plan.rig, f"Look At {plan.name}", "SPHERE", 0.15 * length)
    else:
        shown = read_evaluated(plan.followed(), layer_of(scene).depsgraph, current_frame(scene))
        far = max(float(norm(shown.world(plan.target).origin - eye)[0]), length)
    place = Matrix.Translation((eye + ahead * far)[:, 0].tolist())
    put(scene, plan.target or Place(plan.settings.target), place, rotate=False)
