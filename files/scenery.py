"""Grounds and paths for a job: things in the open file, or brought in from another."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Collection, Object
from mathutils import Matrix

from ..errors import Code, SurefootError
from ..examples import grounds
from ..jobs.report import names_text
from ..rig.scene.evaluation import scene_fps
from ..rig.settings.access import settings_of
from . import importing, timing
from .document import Document
from .formats import check_file, format_of
from .models import import_model
from .original import TAG
from .upright import turn_scene

_SURFACES = ("MESH", "CURVE", "SURFACE", "FONT", "META", "EMPTY")


def named_object(document: Document, name: str, flag: str, types: Sequence[str] = ()) -> Object:
    fitting = [ob for ob in document.scene.objects if not types or ob.type in types]
    for ob in fitting:
        if ob.name == name:
            return ob
    remedy = f"Pick one of: {names_text(sorted(ob.name for ob in fitting))}" if fitting else "Name a file instead"
    raise SurefootError(f"It has nothing named '{name}' that will do for {flag}. {remedy}.", Code.NOT_FOUND)


def named_ground(document: Document, name: str) -> Object | Collection:
    if name not in document.scene.objects and name in bpy.data.collections:
        return bpy.data.collections[name]
    return named_object(document, name, "--ground", _SURFACES)


def ground_from(document: Document, path: Path) -> Collection:
    """All that a file shows, less its characters, in a collection of its own."""
    objects = [ob for ob in _bring(document, path) if ob.type in _SURFACES and not ob.find_armature()]
    if not any(ob.type != "EMPTY" or ob.instance_collection for ob in objects):
        raise SurefootError(f"'{path}' has no mesh to stand on. Give the file of the terrain.", Code.BAD_GROUND)
    return _gather(document, path.stem, objects)


def path_from(document: Document, path: Path) -> Object:
    curves = [ob for ob in _bring(document, path) if ob.type == "CURVE"]
    if len(curves) != 1:
        found = f"the curves {', '.join(repr(ob.name) for ob in curves)}" if curves else "no curve"
        raise SurefootError(
            f"'{path}' has {found}. Give a .blend with one curve, or points such as \"0,0 0,-5\".", Code.BAD_ROUTE
        )
    _gather(document, path.stem, curves)
    return curves[0]


def path_through(points: Sequence[Sequence[float]]) -> Object:
    curve = grounds.path(points)
    settings_of(curve).is_scenery = True
    return curve


def _gather(document: Document, name: str, objects: list[Object]) -> Collection:
    collection = bpy.data.collections.new(name.encode(errors="replace").decode())
    document.scene.collection.children.link(collection)
    for ob in objects:
        collection.objects.link(ob)
        settings_of(ob).is_scenery = True
    for ob in _depended_on(objects):
        ob.use_fake_user = True  # being a parent or a modifier's object is no use that saving counts
    return collection


def _depended_on(objects: list[Object]) -> list[Object]:
    users: Any = bpy.data.user_map()
    needed = set[Any](objects)
    while more := {block for block, own in users.items() if own & needed} - needed:
        needed |= more
    return [block for block in needed - set(objects) if isinstance(block, Object) and not block.library]


def _bring(document: Document, path: Path) -> list[Object]:
    """The visible objects of another file, in no collection of the open scene."""
    check_file(path)
    if format_of(path) == "bvh" or path.samefile(document.path):
        raise SurefootError(
            f"'{path}' holds a clip. Give another file, or the name of an object in the input.", Code.BAD_FILE
        )
    if format_of(path) == "blend":
        return _append(path, document.scene.unit_settings.scale_length)
    scene, known, collections = document.scene, set(bpy.data.objects), set(bpy.data.collections)
    layer, fps, frames = bpy.context.view_layer, scene_fps(scene), (scene.frame_start, scene.frame_end)
    active, layer.active_layer_collection = layer.objects.active, layer.layer_collection
    import_model(path, [])
    timing.set_fps(scene, fps)  # an FBX brings its own
    scene.frame_start, scene.frame_end = frames
    added = [ob for ob in bpy.data.objects if ob not in known]
    for ob in added:
        ob.pop(TAG, None)
    visible = [ob for ob in added if ob.visible_get()]
    for ob in added:
        for home in ob.users_collection:
            home.objects.unlink(ob)
    bpy.data.batch_remove(set(bpy.data.collections) - collections)
    layer.objects.active = active
    return visible


def _append(path: Path, unit: float) -> list[Object]:
    """From the scene that the file was saved in, scaled to units of this many metres."""
    libraries: Any = bpy.data.libraries
    with importing.reading(path), libraries.load(str(path.absolute())) as (stored, taken):
        names = list(stored.scenes)
        taken.scenes = names if len(names) < 2 else [name for name in importing.shown_scenes(path) if name in names][:1]
    if not any(taken.scenes):
        found = f"the scenes {names_text(names)}" if names else "no scene"
        raise SurefootError(
            f"'{path}' has {found}. Save the terrain or path in a .blend with one scene.", Code.BAD_FILE
        )
    scene = taken.scenes[0]
    layer, scale = scene.view_layers[0], scene.unit_settings.scale_length / unit
    layer.update()
    objects = [ob for ob in layer.objects if ob.visible_get(view_layer=layer)]
    if abs(scale - 1) > 1e-6:
        turn_scene(scene, Matrix.Scale(scale, 4))
    bpy.data.scenes.remove(scene)
    return objects
