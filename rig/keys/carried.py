"""The keys of pick-ups: the records that they keep on a rig and on its props, and a prop's own keys."""

from __future__ import annotations

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...errors import Code, Notice, SurefootError
from ...maths.affine import Affine
from ...maths.rotations import distance, nearest_rotation, to_quaternion
from ...maths.vectors import Array, norm
from ...skeleton.bone import Basis
from ..scene import versions
from ..scene.channels import Place, rotation_property
from ..scene.dependencies import Dependencies
from ..scene.motion import Wanted
from ..scene.sampling import read_now
from ..settings.access import settings_of
from . import keytable, records
from .keying import splice
from .patching import PatchWriter, repeats
from .tracks import Track

PICK_UP = "PICK_UP"
_STILL = 1e-5  # radians, or shares of a leg


class CarryWriter(PatchWriter):
    """A pick-up happens once, so it cannot go into a cycle."""

    def __enter__(self) -> CarryWriter:
        return self

    def check(self, place: Place, name: str) -> None:
        super().check(place, name)
        if repeats(place, name):
            raise SurefootError(
                f"The {name} curve of {place} repeats, so new keys would play in every cycle. "
                "Bake the cycle to keys over the shot, and remove its Cycles modifier.",
                Code.CURVE_BLOCKS,
            )


def props_of(rig: Object) -> dict[Object, str]:
    """The objects that the rig has keyed, each with the job of those records. Several rigs may carry one prop."""
    return {
        ob: f"{PICK_UP} {index}"
        for ob in bpy.data.objects
        for index, carrier in enumerate(settings_of(ob).carriers)
        if carrier.rig == rig and not ob.library
    }


def note_carrier(prop: Object, rig: Object) -> str:
    """Returns the job of the rig's records on that prop."""
    if prop not in props_of(rig):
        added = settings_of(prop).carriers.add()
        added.name, added.rig = str(len(settings_of(prop).carriers)), rig
    return props_of(rig)[prop]


def forget_carrier(rig: Object) -> None:
    """On the props that have none of its keys any more. Others keep their places in the list."""
    for prop, job in props_of(rig).items():
        if not records.stored_records(versions.active_action(prop), versions.slot_handle(prop), job):
            settings_of(prop).carriers[int(job.split()[-1])].rig = None


def check_last_carrier(rig: Object) -> None:
    """Refuse to change the rig's keys on a prop under those of a rig that was keyed later, and took them as given."""
    for prop, job in props_of(rig).items():
        action = versions.active_action(prop)
        jobs = [stored.job for stored in settings_of(action).records] if action else []
        later = jobs[jobs.index(job) :] if job in jobs else []
        for index, carrier in enumerate(settings_of(prop).carriers):
            if carrier.rig not in (None, rig) and f"{PICK_UP} {index}" in later:
                raise SurefootError(
                    f"'{carrier.rig.name}' has keyed '{prop.name}' since '{rig.name}' did. Use Revert Bake on "
                    f"'{carrier.rig.name}' first.",
                    Code.CURVE_BLOCKS,
                )


def left_behind(rig: Object) -> list[Notice]:
    """For a job that gives the rig new motion: the props that were keyed to the old."""
    return [
        Notice(f"'{prop.name}' is keyed to the hand's old motion. Use Pick Up again", Code.EDITS_LOST)
        for prop in props_of(rig)
    ]


def newest_job(ob: Object, path: str) -> str:
    """Whose keys lie on top on that property, of a bake's and a pick-up's."""
    action, slot = versions.active_action(ob), versions.slot_handle(ob)
    own = [records.stored_records(action, slot, job).get(path) for job in ("BAKE", PICK_UP)]
    return [stored.job for stored in settings_of(action).records if stored in own][-1]


def check_uncovered(
    rig: Object, job: str, properties: Iterable[tuple[Place, str]], frames: Array | None = None
) -> None:
    """Refuse to key again under the other job's keys: on these `frames`, or where it has covered this job's."""
    action, slot = versions.active_action(rig), versions.slot_handle(rig)
    own, other = (records.stored_records(action, slot, name) for name in (job, PICK_UP if job == "BAKE" else "BAKE"))
    for place, name in properties:
        path = place.path(name)
        if path in other and (frames is not None or newest_job(rig, path) != job):
            span = records.load(own[path]).frames if frames is None else frames
            if keytable.within(records.load(other[path]).frames, (span[0], span[-1])).any():
                raise SurefootError(
                    f"A bake and a pick-up would both key {place} on the same frames, and the pick-up must come last. "
                    "Use Revert Bake, bake the chains and holds, and then the pick-ups.",
                    Code.CURVE_BLOCKS,
                )


def ready_prop(writer: PatchWriter, first: float | None) -> None:
    """Take the rig's earlier keys out. If that leaves only keys after frame `first`, such as another rig's, the prop
    waits for them where it stood.
    """
    prop, stood = writer.ob, writer.stills()
    writer.clear()
    for (place, name), values in stood.items():
        curves = [curve for curve in versions.active_curves(prop) if curve.data_path == name and not curve.is_empty]
        if first is not None and curves and min(own.range()[0] for own in curves) > first + 1:
            frames = np.array([first, min(own.range()[0] for own in curves) - 1])
            writer.write(Track(place, name, frames, values[:, None].repeat(2, 1)))


def key_prop(scene: Scene, writer: PatchWriter, frames: Array, world: Affine, size: float) -> list[Notice]:
    """Make the prop follow `world` on those frames (F,), the first of which it has already, and then stay.

    If it was at rest by then and moves later, it stays until it does. Any other later keys make way.
    """
    place, action = Place(writer.ob), versions.active_action(writer.ob)
    later = np.arange(frames[-1], max(action.frame_range[1] if action else 0, frames[-1]) + 3)
    own = read_now(scene, Wanted({place}, {place}), frames, Dependencies())
    basis, after = own.bases[place], read_now(scene, Wanted(bases={place}), later, Dependencies()).bases[place]
    parent = own.world(place) @ Affine(basis.rotation * basis.scale, basis.location).inverted()
    local = (parent.inverted() @ world).widened(len(frames))
    new = Basis(local.origin, nearest_rotation(local.linear / basis.scale), basis.scale, basis.values)
    size /= float(norm(parent.linear).max())
    moves = np.broadcast_to(_apart(after, after, 0, size) > _STILL, later.shape)
    resumes = int(moves.argmax()) - 1
    keyed, at = np.r_[frames, later[1:3]], np.r_[np.arange(len(frames)), -1, -1]
    properties, notices = [(place, "location"), (place, rotation_property(writer.ob.rotation_mode))], []
    if resumes > 1:
        keyed[-2:] = later[resumes - 1 : resumes + 1]
        if np.broadcast_to(_apart(after, new, -1, size), later.shape)[resumes] > 100 * _STILL:
            jump = f"{place} jumps back to its own keys on frame {later[resumes]:g}"
            notices.append(Notice(f"{jump}. Move them to where it is left, or bake them again", Code.POSE_JUMPS))
    else:
        writer.stop_at(properties, frames[0])
        if moves.any():
            lost = f"{place} stays where it is left, so its own motion after frame {frames[-1]:g} made way"
            notices.append(Notice(f"{lost}. Revert Bake brings it back", Code.EDITS_LOST))
    location, rotation = new.location[:, at], to_quaternion(new.rotation)[:, at]
    splice(scene, writer, [Track(place, "location", keyed, location), Track(place, "rotation", keyed, rotation)])
    if resumes <= 1:
        writer.stop_at(properties, keyed[-2])
    return notices


def _apart(a: Basis, b: Basis, frame: int, size: float) -> Array:
    """(1 or F,): how far `a` is from that frame of `b`, in radians and shares of `size` together."""
    apart: Array = norm(a.location - b.location[:, [frame]]) / size + distance(a.rotation, b.rotation[..., [frame]])
    return apart
