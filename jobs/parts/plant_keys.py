"""Turns a planted clip into tracks: its travel, its trunk, its limbs, and all that follows them."""

from __future__ import annotations

import numpy as np

from ...locomotion.contacts.footholds import Setting
from ...locomotion.fit.applying import pose_limbs
from ...locomotion.followers import bystanders, carried_controls, follow_ends
from ...locomotion.planting import Planted
from ...locomotion.travel import carrier_bones, course_of, put_travel
from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.signals import smooth
from ...maths.vectors import Array, Z, flat, norm
from ...progress import Work
from ...rig.keys.rig_poser import RigPoser
from .inspecting import own_lap
from .placing import Layout
from .subject import Subject


def posing(
    subject: Subject, poser: RigPoser, layout: Layout, setting: Setting, planted: Planted, travel: str | None
) -> Work[Array]:
    """With no `travel`, only the limbs are posed. Returns (L, F): how far each limb's end is from its place."""
    creature, clip = subject.creature, own_lap(layout.survey)
    start = {bone: clip.track(bone) for bone in ("", *clip.known)}
    if travel:
        _put_travel(subject, poser, layout, setting, start, travel, planted.trunk)
        tilts = bool(np.ptp(planted.trunk.linear, axis=-1).any() or (planted.trunk.linear[..., 0] != np.eye(3)).any())
        moves_on = layout.travels or travel not in ("AUTO", "KEEP")
        poser.put({creature.body.bone: planted.trunk @ start[creature.body.bone]}, rotate=tilts or moves_on)
        goals = {bone: planted.trunk @ start[bone] for bone in carried_controls(creature) if bone in start}
        telling = [norm(goal.origin - start[bone].origin).argmax() for bone, goal in goals.items()]
        poser.put_unless_there(goals, np.array(telling, int))
        yield 0.2
    gaps = yield from pose_limbs(poser, creature, start, planted.limbs, setting.fps)
    follow_ends(poser, creature, start)
    return gaps


def _put_travel(
    subject: Subject,
    poser: RigPoser,
    layout: Layout,
    setting: Setting,
    start: dict[str, Affine],
    travel: str,
    trunk: Affine,
) -> None:
    creature, laps = subject.creature, layout.survey.laps
    if travel in ("AUTO", "KEEP") and not layout.travels:
        return
    floor = smooth(setting.floor, 0.4 * setting.fps)[laps.own]
    level = float(setting.own_floor[laps.own.start] + setting.floor[laps.own.start] * setting.follows)
    carry = take(layout.carry, laps.own)
    if travel in ("AUTO", "KEEP"):
        free = [""] if "" not in creature.body.constrained else creature.top_bones
        lift = Z * (floor - level * (abs(level) > 0.12 * subject.size))
        poser.put({b: Affine(start[b].linear, start[b].origin + lift) for b in free if b != creature.body.bone})
        return
    carriers = {"OBJECT": [""], "ROOT": [creature.body.root]}.get(travel, [])
    course = course_of(creature, own_lap(layout.survey), setting.fps, bool(laps.extra))
    first = {bone: take(start[bone], slice(1)) for bone in carrier_bones(creature)}
    put_travel(poser, creature, first, carriers, Affine(course.linear, flat(course.origin) + Z * floor), level)
    # What went along with the body still does, whatever carries it now.
    source = {bone: (carry.inverted() @ start[bone]).origin for bone in bystanders(creature)}
    moving = [bone for bone, track in source.items() if np.ptp(track, axis=1).max() > 1e-3 * subject.size]
    poser.put({bone: trunk @ start[bone] for bone in (source if layout.travels and not carriers else moving)})
