"""Runs the command line, makes files for it, and reads its outputs back with Blender's plain importers."""

import io
import json
import os
import struct
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
import pytest
from kit import RIGS, play

from surefoot import api, cli
from surefoot.cli.worker_process import Worker
from surefoot.examples import creatures, grounds
from surefoot.examples.building import make_active
from surefoot.files.clips import stored_clips
from surefoot.rig.scene import versions

LEG = 0.92  # of the example biped
SHARED_WORKER = Worker()


class Ran(NamedTuple):
    code: int
    out: str
    err: str


def surefoot(*words):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = cli.run([str(word) for word in words], shared=SHARED_WORKER)
    return Ran(code, out.getvalue(), err.getvalue())


def reports(*words, code=0):
    ran = surefoot(*words, "--json")
    assert ran.code == code == json.loads(ran.out)["exit_code"], ran.err
    return json.loads(ran.out)["files"]


def report(*words, code=0):
    (only,) = reports(*words, code=code)
    return only


def refusal(*words):
    """The one line of a run that is refused as bad input."""
    ran = surefoot(*words)
    assert (ran.code, ran.out, len(ran.err.splitlines())) == (2, "", 1), ran
    assert "Traceback" not in ran.err
    return ran.err


def reset():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def hills(x, y):
    return 0.15 * np.sin(0.9 * y) * np.cos(0.7 * x)


def walking_biped(fps=30, length=3, slide=0.0, name="Biped"):
    """A walk along -Y, keyed on the hips. With `slide`, the body goes that share further than its feet carry it."""
    scene, rig = bpy.context.scene, creatures.biped(name)
    scene.render.fps, scene.render.fps_base, scene.frame_end = round(fps), round(fps) / fps, 1
    settings = rig.surefoot.walk
    settings.path, settings.travel, settings.show_footprints = grounds.path([(0, 0, 0), (0, -length, 0)]), "HIPS", False
    api.walk(rig)
    bpy.data.objects.remove(settings.path)
    action = rig.animation_data.action
    action.name, action.surefoot.made_by = "Walk", ""
    rig.surefoot.legs.clear()
    for frame in (1, scene.frame_end) if slide else ():
        rig.location.y = -slide * length * (frame > 1)
        rig.keyframe_insert("location", index=1, frame=frame)
    for curve in versions.active_curves(rig):
        for key in curve.keyframe_points if curve.data_path == "location" else ():
            key.interpolation = "LINEAR"
    return rig


def add_clip(rig, name, bone, frames):
    """Another clip that nods one bone, stashed as an importer leaves it. The active one stays."""
    data = rig.animation_data
    active = data.action, versions.slot_handle(rig)
    data.action = None
    for frame, turn in zip(frames, ((1, 0, 0, 0), (0.95, 0.3, 0, 0))):
        rig.pose.bones[bone].rotation_quaternion = turn
        rig.pose.bones[bone].keyframe_insert("rotation_quaternion", frame=frame)
    data.action.name, data.action.use_fake_user = name, True
    rig.pose.bones[bone].rotation_quaternion = (1, 0, 0, 0)
    versions.assign_action(data, *active)


def save(path, rig=None):
    """With Blender's own defaults. A BVH is the armature as it stands, so Z is up in it."""
    kind, scene = path.suffix.lower(), bpy.context.scene
    if kind == ".blend":
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    elif kind == ".bvh":
        make_active(rig)
        bpy.ops.export_anim.bvh(filepath=str(path), frame_start=1, frame_end=scene.frame_end, root_transform_only=False)
    elif kind == ".fbx":
        bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_simplify_factor=0, add_leaf_bones=False)
    else:
        bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLB" if kind == ".glb" else "GLTF_SEPARATE")
    return path


def hill_file(path):
    reset()
    grounds.landscape(hills, np.linspace(-6, 6, 80), np.linspace(-12, 4, 110))
    return save(path)


def load(path, fps=30, up="Y"):
    """The file's armature, playing what the importer gives it."""
    reset()
    kind, bpy.context.scene.render.fps = path.suffix.lower(), fps
    if kind == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path))
    elif kind == ".bvh":
        axes = {"axis_up": "Z", "axis_forward": "Y"} if up == "Z" else {}
        bpy.ops.import_anim.bvh(filepath=str(path), update_scene_fps=True, **axes)
    elif kind == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    return next(ob for ob in bpy.context.scene.objects if ob.type == "ARMATURE")


def joints(rig, frames=None):
    """Each bone's head (frames, 3) in the world, by name."""
    first, last = np.rint(rig.animation_data.action.frame_range).astype(int)
    heads = play(rig, range(first, last + 1) if frames is None else frames)[..., :3, 3]
    return dict(zip(rig.pose.bones.keys(), heads.swapaxes(0, 1)))


def furthest(a, b):
    assert a.keys() <= b.keys()
    return max(np.linalg.norm(a[name] - b[name], axis=1).max() for name in a)


def gltf_clips(path):
    """By name: the first and last time in a GLB's animations."""
    content = path.read_bytes()
    tree = json.loads(content[20 : 20 + struct.unpack("<I", content[12:16])[0]])
    times = {clip["name"]: [tree["accessors"][s["input"]] for s in clip["samplers"]] for clip in tree["animations"]}
    return {name: (min(t["min"][0] for t in own), max(t["max"][0] for t in own)) for name, own in times.items()}


def play_clip(rig, word):
    (clip,) = [clip for clip in stored_clips(rig) if word in clip.name]
    versions.assign_action(rig.animation_data, *clip.parts[rig])


def program():
    """The command as a user starts it: Blender's, if this is Blender, else Python's."""
    if bpy.app.binary_path:
        return [bpy.app.binary_path, "-c", "surefoot"]
    loader = "import runpy, sys; runpy.run_path(sys.argv.pop(1))['_load']('__main__')"
    return [sys.executable, "-c", loader, str(Path(cli.__file__).with_name("worker.py"))]


def fit_to_captures(tool, folder, *words):
    """What that tool prints. It imports this checkout by a link in `folder`, as Surefoot need not be installed."""
    if not (captures := RIGS.with_name("captures")).is_dir() or bpy.app.binary_path:
        pytest.skip("the folder of captures is absent, or this is Blender's own Python")
    root = Path(__file__).resolve().parents[2]
    (folder / "surefoot").symlink_to(root)
    command, environment = (
        [sys.executable, root / "tools" / tool, captures, *words],
        os.environ | {"PYTHONPATH": str(folder)},
    )
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True, timeout=300).stdout
