"""A throwaway copy of a rig that has only some of its bones. Blender evaluates every bone that a rig has."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..scene.channels import Place, armature_of
from ..scene.dependencies import Dependencies, split_path


def bones_behind(rig: Object, bones: Iterable[str], dependencies: Dependencies) -> set[str]:
    """These bones, and all that Blender needs to pose them."""
    kept, pending = set[str](), set(bones) - {""}
    while pending:
        places = [p for p in dependencies.upstream(Place(rig, bone) for bone in ("", *pending)) if p.ob == rig]
        more = {split_path(path)[0] for ob, path in dependencies.properties_read(places) if ob == rig}
        for holder, constraint in (entry for place in places for entry in dependencies.constraints(place)):
            more |= {holder, *(bone for target in _bendy_targets(rig, constraint) for bone in _handles(rig, target))}
        kept |= {place.bone for place in places} - {""}
        pending = {bone for bone in more - kept if bone in rig.pose.bones}
    return kept


def _bendy_targets(rig: Object, constraint: Any) -> list[str]:
    entries = [constraint] if getattr(constraint, "use_bbone_shape", False) else getattr(constraint, "targets", ())
    names = [entry.subtarget for entry in entries if entry.target == rig and entry.subtarget in rig.pose.bones]
    return [name for name in names if armature_of(rig).bones[name].bbone_segments > 1]


def _handles(rig: Object, name: str) -> list[str]:
    bone = armature_of(rig).bones[name]
    handles = [bone.bbone_custom_handle_start, bone.bbone_custom_handle_end, *bone.children]
    return [handle.name for handle in handles if handle]


@contextmanager
def staged_copy(scene: Scene, rig: Object, only: Collection[str] | None = None) -> Iterator[tuple[Object, Scene]]:
    """The copy plays no action, and is alone in a scene of its own. `only` must have all the bones behind its own."""
    with ExitStack() as stack:
        stage = bpy.data.scenes.new("Surefoot stage")
        stack.callback(bpy.data.scenes.remove, stage)
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        stage.frame_current, stage.frame_subframe = scene.frame_current, scene.frame_subframe
        copy, made = rig.copy(), list[Any]()
        stack.callback(bpy.data.batch_remove, made)
        made.append(copy)
        copy.hide_viewport = False
        if data := copy.animation_data:
            data.use_tweak_mode, data.action = False, None
            for track in [track for track in data.nla_tracks if track.mute]:
                data.nla_tracks.remove(track)
        if only is not None or armature_of(rig).animation_data:
            made.append(armature_of(rig).copy())
            for block in made:
                block.make_local(clear_liboverride=True)
            copy.data = made[-1]
            _drive_itself(copy, rig, only)
        if only is not None:
            _cut_down(copy, stage, only)
        stage.collection.objects.link(copy)
        yield copy, stage


def _drive_itself(copy: Object, rig: Object, kept: Collection[str] | None) -> None:
    """A driver that still read the rig would have Blender evaluate all of that too."""
    for data in filter(None, (copy.animation_data, armature_of(copy).animation_data)):
        for curve in list(data.drivers):
            bone, rest = split_path(curve.data_path)
            if bone and (rest == "hide" or (kept is not None and bone not in kept)):
                data.drivers.remove(curve)
                continue
            for target in (target for variable in curve.driver.variables for target in variable.targets):
                if target.id in (rig, rig.data):
                    target.id = copy if target.id == rig else copy.data


def _cut_down(copy: Object, stage: Scene, kept: Collection[str]) -> None:
    with _in_edit_mode(copy, stage):
        bones = armature_of(copy).edit_bones
        for gone in [own for own in bones if own.name not in kept]:
            bones.remove(gone)
    for own in copy.pose.bones:
        own.custom_shape = None


@contextmanager
def _in_edit_mode(copy: Object, stage: Scene) -> Iterator[None]:
    """In a disabled collection, or the operator would first evaluate the whole rig."""
    layer, disabled = stage.view_layers[0], bpy.data.collections.new("Surefoot stage")
    try:
        disabled.hide_viewport = True
        disabled.objects.link(copy)
        stage.collection.children.link(disabled)
        layer.objects.active = copy
        with bpy.context.temp_override(scene=stage, view_layer=layer, active_object=copy, object=copy):
            bpy.ops.object.mode_set(mode="EDIT")
            try:
                yield
            finally:
                bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        bpy.data.collections.remove(disabled)


def straighten(copy: Object) -> None:
    """Takes the segments off the bendy bones of a slim copy, where no constraint follows their curve.

    Drivers that only bend them go too.
    """
    constraints = [own for bone in copy.pose.bones for own in bone.constraints]
    followed = {name for constraint in constraints for name in _bendy_targets(copy, constraint)}
    for bone in armature_of(copy).bones:
        if bone.bbone_segments > 1 and bone.name not in followed:
            bone.bbone_segments = 1
    for data in filter(None, (copy.animation_data, armature_of(copy).animation_data)):
        for curve in list(data.drivers):
            if not followed and split_path(curve.data_path)[1].startswith("bbone_"):
                data.drivers.remove(curve)
