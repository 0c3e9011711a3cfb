"""Gets Blender to evaluate chosen places, hidden ones too, without paying for the rest of the scene."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import cast

import bpy
from bpy.types import CopyTransformsConstraint, Depsgraph, FollowPathConstraint, Object, Scene, ViewLayer

from ...errors import Code, SurefootError
from .channels import Place, PoseSnapshot
from .dependencies import Dependencies, has_frame_handlers


def scene_of(ob: Object) -> Scene:
    scene = bpy.context.scene
    if scene is not None and (ob.visible_get() or scene.objects.get(ob.name) == ob):
        return scene
    if not ob.users_scene:
        raise SurefootError(f"'{ob.name}' is in no scene. Link it to a collection of one.", Code.DELETED)
    return ob.users_scene[0]


def layer_of(scene: Scene) -> ViewLayer:
    return bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]


def current_frame(scene: Scene) -> float:
    return scene.frame_current + scene.frame_subframe


def go_to(scene: Scene, frame: float) -> None:
    scene.frame_set(int(frame // 1), subframe=frame % 1)


@contextmanager
def _probe(scene: Scene, places: Iterable[Place]) -> Iterator[None]:
    """A visible empty that depends on the places: Blender evaluates all that something visible needs."""
    probe = bpy.data.objects.new("Surefoot probe", None)
    try:
        for ob, bone in set(places):
            constraint = cast(CopyTransformsConstraint, probe.constraints.new("COPY_TRANSFORMS"))
            constraint.target, constraint.subtarget = ob, bone
            if ob.type == "CURVE":  # its shape too
                cast(FollowPathConstraint, probe.constraints.new("FOLLOW_PATH")).target = ob
        scene.collection.objects.link(probe)
        yield
    finally:
        bpy.data.objects.remove(probe)


@contextmanager
def as_it_stands(scene: Scene, places: Iterable[Place]) -> Iterator[ViewLayer]:
    """The scene's view layer, which evaluates the places on its next update, with unkeyed changes kept."""
    layer = layer_of(scene)
    hidden = [place for place in places if not place.ob.visible_get(view_layer=layer)]
    if not hidden:
        yield layer
        return
    with _probe(scene, hidden):
        for ob in {place.ob for place in Dependencies().upstream(hidden)}:
            # Only what the eye icon hides has kept up with the frame.
            if not ob.visible_get(view_layer=layer) and (ob.hide_viewport or not _eye_closed(ob, layer)):
                ob.update_tag(refresh={"TIME"})
        yield layer


def _eye_closed(ob: Object, layer: ViewLayer) -> bool:
    return layer.objects.get(ob.name) == ob and ob.hide_get(view_layer=layer)


@contextmanager
def steppable(scene: Scene, places: list[Place], dependencies: Dependencies) -> Iterator[tuple[Scene, Depsgraph]]:
    """A scene to change frames in, and its dependency graph. The user's scene ends up as it was.

    This is an empty scene of its own, unless simulations, drivers or handlers need the real one.
    """
    with ExitStack() as stack:
        if has_frame_handlers() or dependencies.needs_own_scene(places):
            stage = scene
            needed = dependencies.shaping(places)
            for ob in needed:
                stack.callback(PoseSnapshot(ob).restore)
            stack.callback(go_to, scene, current_frame(scene))
            if dependencies.simulation_start(places) is not None:
                needed |= set(filter(_acts_on_simulations, scene.objects))
            stack.enter_context(_meshes_off(scene, needed))
        else:
            stage = bpy.data.scenes.new("Surefoot stage")
            stack.callback(bpy.data.scenes.remove, stage)
            for name in ("fps", "fps_base", "frame_map_old", "frame_map_new", "use_simplify", "simplify_subdivision"):
                setattr(stage.render, name, getattr(scene.render, name))
        stack.enter_context(_probe(stage, places))
        layer = layer_of(stage)
        layer.update()
        yield stage, layer.depsgraph


def _acts_on_simulations(ob: Object) -> bool:
    return any(m.type == "COLLISION" for m in ob.modifiers) or bool(ob.field and ob.field.type != "NONE")


@contextmanager
def _meshes_off(scene: Scene, needed: set[Object]) -> Iterator[None]:
    layer = layer_of(scene)
    costly = {
        ob: ob.select_get(view_layer=layer)
        for ob in layer.objects
        if ob.modifiers and ob not in needed and not (ob.hide_viewport or ob.rigid_body or ob.library)
    }
    try:
        for ob in costly:
            ob.hide_viewport = True
        yield
    finally:
        for ob in costly:
            ob.hide_viewport = False
        for ob, selected in costly.items():
            ob.select_set(selected, view_layer=layer)


def scene_fps(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base
