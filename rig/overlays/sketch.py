"""What the overlays show, as lines and points in the world. Nothing here touches the GPU."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Object, PoseBone

from ...errors import SurefootError
from ...maths.affine import IDENTITY, Affine
from ...maths.outlines import arc_points, capsule, grid
from ...maths.rotations import about
from ...maths.vectors import Array, X, Z, across, apply, dot, norm, perpendicular, unit
from ...skeleton.anatomy.roles import Role
from ...solvers.chain import DEFAULT_TOLERANCE
from ..controls.movable import movable_joints
from ..ik.chain_plan import ChainPlan, plan_chain
from ..ik.pins import pinned_bones
from ..joints.lookup import find_joint, selected_joints
from ..joints.parts import chained_parts
from ..scene import versions
from ..scene.channels import Place, holder_of
from ..scene.selection import is_shown
from ..settings.access import settings_of
from ..settings.contacts import bearers
from .body import balance_of
from .limit_shapes import LimitShape
from .marks import mark_places, mark_text
from .role_colours import roles_of

_SIDE_ROLES = (Role.HANGING, Role.HELPER, Role.WING)


@dataclass
class Sketch:
    """Each by its role: polylines (3, N); fans (3, N), filled from their first point; and dots (3, N).

    `gaps` are places (3, 1) to label with a length, and `notes` with words.
    `bones` are strokes (3, 2), by their role in the anatomy.
    """

    lines: dict[str, list[Array]] = field(default_factory=dict)
    fans: dict[str, list[Array]] = field(default_factory=dict)
    dots: dict[str, list[Array]] = field(default_factory=dict)
    bones: dict[Role, list[Array]] = field(default_factory=dict)
    gaps: list[tuple[Array, float]] = field(default_factory=list)
    notes: list[tuple[Array, str]] = field(default_factory=list)

    def line(self, role: str, *parts: Array) -> None:
        self.lines.setdefault(role, []).append(np.concatenate(parts, 1))

    def sector(self, role: str, centre: Array, rim: Array) -> None:
        self.fans.setdefault(role, []).append(np.concatenate([centre, rim], 1))
        self.line(role, rim)

    def dot(self, role: str, points: Array) -> None:
        self.dots.setdefault(role, []).append(points)


def joint_point(bone: PoseBone, use_tail: bool) -> Array:
    """(3, 1), in the world."""
    return np.array(holder_of(bone).matrix_world @ (bone.tail if use_tail else bone.head), np.float64)[:, None]


def _is_stub(bone: PoseBone) -> bool:
    """Whether the bone is so short that its tail would only hide its head."""
    return bool(bone.parent) and bone.bone.length < 0.2 * (bone.bone.head_local - bone.parent.bone.head_local).length


def joints_of(rig: Object) -> list[tuple[PoseBone, bool]]:
    """What can be grabbed: of the visible bones' heads, and the tails that end a limb, those that a drag can move.

    The flag is True for a tail.
    """
    bones = [bone for bone in rig.pose.bones if is_shown(bone)]
    parents, movable = {bone.parent for bone in bones}, movable_joints(rig)
    ends = [bone for bone in bones if bone not in parents and not _is_stub(bone)]
    joints = [(bone, False) for bone in bones] + [(bone, True) for bone in ends]
    return [(bone, use_tail) for bone, use_tail in joints if movable is None or (bone.name, use_tail) in movable]


def sketch_rig(rig: Object, posing: bool, grabbing: bool = False, frame: int = 0) -> Sketch:
    """The overlays that the armature's settings ask for. Limits and pins need `posing`; `grabbing` adds its joints.

    Whatever is set up wrongly is left out: the panel and the jobs say why.
    """
    sketch, settings = Sketch(), settings_of(rig)
    joints = joints_of(rig) if grabbing else []
    heads = {bone for bone, _ in joints}
    for bone, use_tail in joints:
        point = joint_point(bone, use_tail)
        sketch.dot("joint", point)
        if use_tail or bone.parent in heads:
            sketch.line("joint", joint_point(bone if use_tail else bone.parent, False), point)
    for bone in filter(is_shown, pinned_bones(rig)) if posing and settings.show_pins else ():
        sketch.dot(
            "pin" if settings_of(bone).pin == "POSITION" else "lock", joint_point(bone, settings_of(bone).use_pin_tail)
        )
    for bone in rig.pose.bones if posing and settings.show_limits != "NONE" else ():
        if (settings.show_limits == "ALL" or versions.is_selected(bone)) and is_shown(bone):
            with suppress(SurefootError):
                _sketch_limit(sketch, LimitShape(bone))
    if grabbing and settings.show_balance and settings.use_anatomy and (balance := balance_of(rig)):
        _sketch_balance(sketch, *balance)
    if settings.body.show_roles:
        _sketch_roles(sketch, rig)
    if settings.plant.show_contacts:
        _sketch_contacts(sketch, rig, frame)
    for mark, place in zip(settings.walk.marks, mark_places(rig).T, strict=False):
        sketch.notes.append((place[:, None], mark_text(mark) or mark.name))
    _sketch_chains(sketch, rig)
    return sketch


def sketch_machine(machine: Object) -> Sketch:
    """The same for chains of objects."""
    sketch, shown = Sketch(), settings_of(machine).show_limits
    selected = [find_joint(machine, name) for name in selected_joints(machine)]
    for part in {"ALL": dict.fromkeys(chained_parts(machine) + selected), "NONE": ()}.get(shown, selected):
        with suppress(SurefootError):
            _sketch_limit(sketch, LimitShape(part))
    _sketch_chains(sketch, machine)
    return sketch


def _sketch_chains(sketch: Sketch, rig: Object) -> None:
    for index, chain in enumerate(settings_of(rig).chains):
        if chain.enabled:
            with suppress(SurefootError):
                _sketch_chain(sketch, plan_chain(rig, index), index == settings_of(rig).active_chain)


def _sketch_balance(sketch: Sketch, centre: Array, soles: Array) -> None:
    """A plumb line from the centre of mass to a ring at the level of the lowest foot."""
    below = np.r_[centre[:2], soles[2:].min(1, keepdims=True)]
    sketch.dot("mass", centre)
    sketch.line("mass", centre, below)
    sketch.sector("mass", below, below + arc_points(Z, X * 0.04 * norm(soles - centre).max()))


def _sketch_roles(sketch: Sketch, rig: Object) -> None:
    """Each bone as a stroke to the next joint, since imported tails point anywhere."""
    roles = roles_of(rig)
    for name, role in roles.items():
        bone = rig.pose.bones[name]
        onward = [
            child for child in bone.children if roles.get(child.name) not in (None, *_SIDE_ROLES) or role in _SIDE_ROLES
        ]
        ends = [joint_point(child, False) for child in onward if role != Role.ROOT]
        if not ends and not _is_stub(bone):
            ends = [joint_point(bone, True)]
        elif not ends and role != roles.get(bone.parent.name):  # a head with no length still shows
            ends = [1.7 * joint_point(bone, False) - 0.7 * joint_point(bone.parent, False)]
        for end in ends:
            sketch.bones.setdefault(role, []).append(np.concatenate([joint_point(bone, False), end], 1))


def _sketch_contacts(sketch: Sketch, rig: Object, frame: int) -> None:
    """A ring round each point that is held on `frame`."""
    action = versions.active_action(rig)
    for part in bearers(rig) if action and settings_of(rig).legs else ():
        is_body = part == settings_of(rig).body
        hip: PoseBone | None = rig.pose.bones.get(settings_of(rig).legs[0].foot if is_body else part.root)
        for contact in part.contacts if hip else ():
            holds = contact.frame_start <= frame <= contact.frame_end and contact.action == action
            if holds and contact.bone in rig.pose.bones:
                point = _frame(Place(rig, contact.bone)).carry(np.array(contact.point, float)[:, None])
                radius = 0.09 * norm(point - joint_point(hip, False))
                sketch.line("sliding" if contact.slides else "held", point + arc_points(Z, X * radius))


def _sketch_limit(sketch: Sketch, shape: LimitShape) -> None:
    if shape.is_drawn and shape.limit.slide:
        ends, pressed = shape.rail()
        role, way = "pressed" if pressed else "swing", np.diff(ends)
        sketch.line(role, ends)
        for stop in ends.T[..., None]:
            sketch.sector(role, stop, stop + arc_points(unit(way, Z), perpendicular(unit(way, Z)) * 0.05 * norm(way)))
        sketch.dot("joint", shape.head)
        return
    if shape.is_drawn and (cone := shape.cone()):
        rim, pressed = cone
        role = "pressed" if pressed else "swing"
        sketch.sector(role, shape.head, rim)
        for spoke in range(0, rim.shape[1] - 1, rim.shape[1] // 4):
            sketch.line(role, shape.head, rim[:, spoke, None])
    if shape.is_drawn and (sweep := shape.sweep()):
        centre, arc, now, pressed = sweep
        role = "pressed" if pressed else "swing" if shape.limit.is_hinge else "twist"
        sketch.sector(role, centre, arc)
        sketch.line(role, arc[:, :1], centre, arc[:, -1:])
        sketch.line("needle", centre, now)


def _frame(place: Place | None) -> Affine:
    if place is None:
        return IDENTITY
    world = place.ob.matrix_world
    return Affine.of(np.array(world @ place.pose_bone.matrix if place.bone else world, float))


def _sketch_sight(sketch: Sketch, plan: ChainPlan, active: bool) -> None:
    """The line of sight as far as the target is off and, where it misses, the angle between them."""
    bone, target = _frame(plan.bones[-1]), _frame(plan.target).origin
    eye, ahead = plan.sight.line(bone)
    seen, angle = eye + ahead * norm(target - eye), float(plan.sight.angle_from(bone, target)[0])
    misses = settings_of(plan.rig).show_gaps and angle > 10 * plan.options.angle_tolerance
    if active or misses:
        sketch.line("reach", eye, seen)
    if misses:
        sketch.line("gap", eye, target)
        sketch.notes.append(((eye + target) / 2, f"{np.degrees(angle):.3g}°"))


def _sketch_chain(sketch: Sketch, plan: ChainPlan, active: bool) -> None:
    if plan.goal != "REACH":  # a curve shows by itself
        if plan.goal == "AIM" and plan.target:
            _sketch_sight(sketch, plan, active)
        return
    shown = settings_of(plan.rig)
    tip = _frame(plan.bones[-1]).carry(plan.point)
    points = np.concatenate([*(_frame(bone).origin for bone in plan.bones), tip], 1)
    links, root = norm(np.diff(points)), points[:, :1]
    target = tip if plan.target is None or plan.settings.trace else _frame(plan.target).origin
    length, gap = float(links.sum()), float(norm(target - tip)[0])
    if shown.show_gaps and gap > 10 * (plan.options.tolerance or DEFAULT_TOLERANCE * length):
        sketch.line("gap", tip, target)
        sketch.gaps.append(((tip + target) / 2, gap))
    if not active:
        return
    if plan.linkage.mounts:  # objects have no bones to show the chain by
        sketch.line("joint", points)
        sketch.dot("joint", points)
    has_shell = shown.show_reach and not plan.slid
    for radius in (length * (1 + plan.settings.stretch), 2 * links.max() - length) if has_shell else ():
        for line in capsule(root, 0 * root, radius) if radius > 0.01 * length else ():
            sketch.line("reach", line)
    if shown.show_pole and plan.pole:
        start = points[:, plan.trunk, None]
        line, pole = unit(target - start), _frame(plan.pole).origin
        side = across(pole - start, line)
        bend = pole - side + apply(about(line, np.array([plan.settings.pole_offset])), side)
        sketch.sector("pole", start, np.concatenate([start, bend, target], 1))
    for entry in plan.keep_out if shown.show_obstacles else ():
        shape = entry.at(_frame(entry.place))
        radius = entry.radius - plan.settings.thickness
        below = root - shape.axis * dot(root - shape.start, shape.axis)
        for line in grid(below, shape.axis, length) if shape.is_floor else capsule(shape.start, shape.axis, radius):
            sketch.line("obstacle", line)
