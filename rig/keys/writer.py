"""The one key writer. It is all or nothing, and it keeps what it replaces."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from types import TracebackType
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, AnimData, FCurve, NlaStrip, Object

from ...errors import Code, Notice, SurefootError
from ...maths.vectors import Array
from ..scene import versions
from ..scene.channels import Place, PoseSnapshot
from ..scene.evaluation import layer_of, scene_of
from ..settings.access import settings_of
from ..settings.format import check_format, stamp_format
from . import keytable, records
from .records import Record
from .tracks import Track, spelled_out


@dataclass
class _Property:
    """One property under edit. `before` is its keys as found; `originals`, those with all bakes taken out."""

    place: Place
    name: str
    curves: list[FCurve | None]
    existed: list[bool]
    before: list[Array]
    originals: list[Array]
    found: Record
    record: Record | None
    written: bool = False


class KeyWriter:
    """Edits the keys of one object in a `with` block. If anything is raised in it, all is put back.

    `into` is ACTIVE for the active action, COPY for a copy of it, or EMPTY for a new action; `name` names those.
    An action that others play, or that is linked from a library, is always copied.
    With `recorded` off the keys are the animator's own, and no record is kept. Each `job` keeps records of its own.
    """

    def __init__(
        self, ob: Object, into: str = "ACTIVE", name: str = "", recorded: bool = True, job: str = "BAKE"
    ) -> None:
        self.ob, self.notes = ob, list[Notice]()
        self._into, self._name, self._recorded, self._job = into, name, recorded, job
        self._properties: dict[str, _Property] = {}
        self._channels: Any = None
        data = ob.animation_data
        self._had_data, self._old_action = data is not None, data.action if data else None
        self._old_slot = versions.slot_handle(ob)
        self._old_mix = (data.action_extrapolation, data.action_blend_type, data.action_influence) if data else None
        self._new_action: Action | None = None
        self._old_groups: set[str] = set()
        self._stored: dict[str, Any] = {}
        check_writable(ob)
        self.pose = PoseSnapshot(ob)

    def __enter__(self) -> KeyWriter:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._channels is None:
            return
        if kind is not None:
            self._roll_back()
            return
        try:
            self._commit()
        except BaseException:
            self._roll_back()
            raise

    def discard(self) -> None:
        """Put everything back, as if the block had failed."""
        if self._channels is not None:
            self._roll_back()
            self._channels = None

    @property
    def action(self) -> Action:
        self.begin()
        return self.ob.animation_data.action

    def check(self, place: Place, name: str) -> None:
        """Refuse curves that would not play the keys written to them, or that the animator has locked."""
        owner = versions.active_channels(self.ob) if self._into != "EMPTY" else None
        for index in range(4) if owner else ():
            curve = owner.fcurves.find(place.path(name), index=index)
            if curve is not None and (fault := _fault(curve)):
                raise SurefootError(f"The {name} curve of {place} {fault}.", Code.CURVE_BLOCKS)

    def unbake(self, wanted: Iterable[tuple[Place, str]]) -> None:
        """Show the animator's own keys on these properties, in place of earlier bakes, until they are written."""
        baked = records.stored_records(self._old_action, self._old_slot, self._job) if self._into != "EMPTY" else {}
        for place, name in wanted:
            if place.path(name) in baked and not (entry := self._open(place, name)).written:
                self._store(entry, entry.originals)
                self._reset_still(entry)

    def preview(self, track: Track) -> None:
        """Play these keys alone on the track's property, until it is written."""
        entry = self._open(track.place, track.property_name)
        track = spelled_out(track, [keytable.EMPTY] * len(entry.before), entry.found.still)
        self._store(entry, [keytable.new_keys(track.frames, row, track.interpolation) for row in track.values])

    def end_previews(self) -> None:
        """In a new action, with nothing written yet: show the keys as found, which may then be edited directly."""
        for entry in self._properties.values():
            self._store(entry, entry.before)
            self._reset_still(entry)
            for curve, existed in zip(entry.curves, entry.existed, strict=True):
                if curve is not None and not existed:
                    self._channels.fcurves.remove(curve)
        self._properties.clear()

    def write(self, track: Track, span: tuple[float, float] | None = None) -> None:
        """Replace the property's keys in `span`, by default from the track's first frame to its last."""
        entry, span = self._open(track.place, track.property_name), span or (track.frames[0], track.frames[-1])
        if not np.isfinite(track.values).all():
            raise SurefootError(
                f"The new keys of {track.place} are not numbers. Check its pose and its targets.", Code.BAD_TRANSFORM
            )
        beside = entry.before if np.isfinite(span).any() else [keytable.EMPTY] * len(entry.before)
        track = spelled_out(track, beside, entry.found.still)
        fresh = [keytable.new_keys(track.frames, row, track.interpolation) for row in track.values]
        self._replace(entry, span, fresh, track)

    def write_for_good(self, track: Track, span: tuple[float, float]) -> None:
        """Into a new action, and for the last time, so that the keys as found need not be kept in memory."""
        self.write(track, span)
        entry = self._open(track.place, track.property_name)
        entry.before = entry.originals = []

    def restore(self, place: Place, name: str, span: tuple[float, float] = (-np.inf, np.inf)) -> None:
        """Take earlier bakes out of this span for good, unless the property was written since."""
        if self._into != "EMPTY" and place.path(name) in records.stored_records(
            self._old_action, self._old_slot, self._job
        ):
            entry = self._open(place, name)
            if not entry.written:
                self._replace(entry, span, [table[keytable.within(table[:, 0], span)] for table in entry.originals])
                self._reset_still(entry)

    def _replace(
        self, entry: _Property, span: tuple[float, float], fresh: list[Array], track: Track | None = None
    ) -> None:
        def outside(tables: list[Array]) -> list[Array]:
            return [table[~keytable.within(table[:, 0], span)] for table in tables]

        self._store(entry, [keytable.joined(*pair) for pair in zip(outside(entry.before), fresh, strict=True)])
        entry.written, old = True, entry.found
        stays = ~keytable.within(old.frames, span)
        frames, values, replaced = old.frames[stays], old.values[:, stays], outside(old.replaced)
        if track is not None and self._recorded:
            place = int((frames < span[0]).sum())
            frames = np.concatenate([frames[:place], track.frames, frames[place:]], dtype=np.float32)
            values = np.concatenate([values[:, :place], track.values, values[:, place:]], 1, dtype=np.float32)
            inside = [table[keytable.within(table[:, 0], span)] for table in entry.originals]
            replaced = [keytable.joined(*pair) for pair in zip(replaced, inside, strict=True)]
        entry.record = Record(frames, values, replaced, old.still, old.created) if len(frames) else None

    def begin(self) -> None:
        """Make the action that will be written the active one."""
        if self._channels is not None:
            return
        ob, old = self.ob, self._old_action
        data = ob.animation_data_create()
        if old is None or self._into == "EMPTY":
            self._new_action = bpy.data.actions.new(self._name or f"{ob.name}Action")
            settings_of(self._new_action).made_by_bake = old is None and self._recorded and self._into == "ACTIVE"
            versions.assign_action(data, self._new_action)
            if self._into == "EMPTY" or any(not track.mute for track in data.nla_tracks):
                # Over strips, a new action should leave the frames outside its keys to them.
                data.action_extrapolation = "HOLD" if self._into == "EMPTY" else "NOTHING"
            if self._into == "EMPTY":
                data.action_blend_type, data.action_influence = "REPLACE", 1
        elif self._into == "COPY" or (reason := _reason_to_copy(ob)):
            self._new_action = old.copy()
            settings_of(self._new_action).made_by_bake = False
            self._new_action.name, self._new_action.use_fake_user = self._name or f"{old.name} Baked", False
            versions.assign_action(data, self._new_action, self._old_slot)
            if self._into != "COPY":
                self.notes.append(
                    Notice(
                        f"'{old.name}' {reason}, so the keys went into a copy, '{self._new_action.name}'",
                        Code.ACTION_COPIED,
                    )
                )
        self._channels = versions.ensure_channels(ob)
        self._old_groups = set(self._channels.groups.keys())
        self._stored = records.stored_records(data.action, versions.slot_handle(ob), self._job)

    def _open(self, place: Place, name: str) -> _Property:
        self.begin()
        path = place.path(name)
        if path not in self._properties:
            still = np.atleast_1d(np.array(self.ob.path_resolve(path), np.float32))
            curves = [self._channels.fcurves.find(path, index=index) for index in range(len(still))]
            existed, before = [curve is not None for curve in curves], [keytable.read_keys(curve) for curve in curves]
            record = records.load(self._stored[path]) if path in self._stored else None
            nothing = np.empty((len(still), 0), np.float32)
            found = record or Record(nothing[0], nothing, [keytable.EMPTY] * len(still), still, ~np.array(existed))
            originals = record.originals(before) if record else before
            self._properties[path] = _Property(place, name, curves, existed, before, originals, found, record)
        return self._properties[path]

    def _store(self, entry: _Property, tables: list[Array]) -> None:
        for index, table in enumerate(tables):
            curve = entry.curves[index]
            if curve is None and len(table):
                path, groups = entry.place.path(entry.name), self._channels.groups
                curve = entry.curves[index] = self._channels.fcurves.new(path, index=index)
                group = entry.place.bone or "Object Transforms"
                curve.group = groups.get(group) or groups.new(group)
            if curve is not None:
                keytable.write_keys(curve, table)
                curve.update()
        self.action.update_tag()

    def _reset_still(self, entry: _Property) -> None:
        """A component that has lost its last key goes back to the value it had before it was baked."""
        for index, curve in enumerate(entry.curves):
            if (curve is None or not len(curve.keyframe_points)) and not entry.name.startswith("["):
                getattr(entry.place.owner, entry.name)[index] = entry.found.still[index]

    def _commit(self) -> None:
        action, old = self.action, self._old_action
        for entry in self._properties.values():
            if not entry.written:
                self._store(entry, entry.before)
        written = {path: entry.record for path, entry in self._properties.items() if entry.written}
        records.save(action, versions.slot_handle(self.ob), self._job, written)
        stamp_format(action)
        for entry in self._properties.values():
            for curve, created in zip(entry.curves, entry.found.created, strict=True):
                if curve is not None and created and curve.is_empty:
                    self._channels.fcurves.remove(curve)
        if old is not None and action != old and not old.library:
            old.use_fake_user = True  # with no user it would be lost on saving
        if settings_of(action).made_by_bake and not self._channels.fcurves and action.users == 1:
            self.ob.animation_data.action_extrapolation = "HOLD"
            bpy.data.actions.remove(action)
        self.ob.update_tag(refresh={"TIME"})

    def _roll_back(self) -> None:
        data = self.ob.animation_data
        if self._new_action is not None:
            versions.assign_action(data, self._old_action, self._old_slot)
            bpy.data.actions.remove(self._new_action)
        elif versions.slot_handle(self.ob) != self._old_slot:
            data.action.slots.remove(data.action_slot)
        else:
            for entry in self._properties.values():
                for curve, existed, table in zip(entry.curves, entry.existed, entry.before, strict=True):
                    if existed:
                        keytable.write_keys(curve, table)
                    elif curve is not None:
                        self._channels.fcurves.remove(curve)
            for group in [g for g in self._channels.groups if g.name not in self._old_groups and not g.channels]:
                self._channels.groups.remove(group)
            data.action.update_tag()
        if self._old_mix:
            data.action_extrapolation, data.action_blend_type, data.action_influence = self._old_mix
        if not self._had_data:
            self.ob.animation_data_clear()
        layer_of(scene_of(self.ob)).update()  # lets the old keys play first, or they would undo unkeyed posing
        self.pose.restore()


def _fault(curve: FCurve) -> str:
    group = curve.group
    if curve.mute or (group and group.mute):
        return "is muted, so new keys would not play. Unmute it"
    if curve.lock or (group and group.lock):
        return "is locked. Unlock it to let Surefoot key it"
    if len(curve.sampled_points):
        return "holds samples, not keys. Convert it with Samples to Keys"
    for modifier in curve.modifiers:
        if modifier.type != "CYCLES" and not modifier.mute:
            return f"has a {modifier.type.title()} modifier, which would move the new keys. Mute or remove it"
    return ""


def check_writable(ob: Object) -> None:
    data = ob.animation_data
    if data is None:
        return
    if data.use_tweak_mode:
        raise SurefootError(
            f"'{ob.name}' is tweaking an NLA strip. Leave tweak mode (Tab in the NLA editor).", Code.NLA_BLOCKS
        )
    for track in data.nla_tracks if data.use_nla else ():
        if track.is_solo:
            raise SurefootError(
                f"NLA track '{track.name}' of '{ob.name}' is soloed, so new keys would not play. Unsolo it.",
                Code.NLA_BLOCKS,
            )
    if data.action:
        check_format(data.action)


def _reason_to_copy(ob: Object) -> str:
    action, slot = ob.animation_data.action, versions.slot_of(ob.animation_data)
    if action.library or action.override_library:
        return "comes from a library"
    if action.users - action.use_fake_user > 1:
        for other in bpy.data.objects:
            # An importer's stash on a muted track is the same clip, not another user of it.
            stashed = [s for t in ob.animation_data.nla_tracks if t.mute for s in t.strips] if other == ob else []
            users: list[NlaStrip | AnimData] = [strip for strip in versions.strips(other) if strip not in stashed]
            if other != ob and other.animation_data:
                users.append(other.animation_data)
            if any(user.action == action and versions.slot_of(user) == slot for user in users):
                return f"is also played by {'an NLA strip of ' if other == ob else ''}'{other.name}'"
    return ""
