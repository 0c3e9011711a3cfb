"""Rigs built in code, and measurements of what Blender evaluates."""

import json
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Vector

import surefoot
from surefoot import api
from surefoot.examples.building import BoneSpec, armature, link, make_active
from surefoot.rig.keys import keytable
from surefoot.rig.scene import versions

RIGS = Path(__file__).resolve().parents[3] / "shared" / "rigs"
SOLVERS = ("AUTO", "CCD", "FABRIK", "DLS")
every_solver = pytest.mark.parametrize("solver", SOLVERS)
every_limb_solver = pytest.mark.parametrize("solver", (*SOLVERS, "TWO_BONE"))
BENT = [(0, 0, 0), (0, 1, 0.2), (0, 2, 0)]


def polyline(points, names=None):
    names = names or [f"b{index}" for index in range(len(points) - 1)]
    return armature("Rig", map(BoneSpec, names, ["", *names], points, points[1:]))


def straight(*lengths):
    return polyline([(0, y, 0) for y in np.cumsum([0, *lengths])])


def edit(rig, change):
    make_active(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    change(rig.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def mixamo(prefix="mixamorig:"):
    """A biped as the FBX importer leaves it: centimetres, Y up, turned 90° and scaled 0.01, tails pointing up."""
    joints = [("Hips", "", (0, 100, 0)), ("Spine", "Hips", (0, 112, 0)), ("Chest", "Spine", (0, 135, -1))]
    joints += [("Neck", "Chest", (0, 150, 0)), ("Head", "Neck", (0, 160, 2))]
    for side, x in (("Left", 1), ("Right", -1)):
        leg = [
            ("UpLeg", (9, 94, 0)),
            ("Leg", (9, 52, 1)),
            ("Foot", (9, 9, -1)),
            ("ToeBase", (9, 2, 12)),
            ("Toe_End", (9, 2, 20)),
        ]
        arm = [
            ("Shoulder", (5, 144, 0)),
            ("Arm", (18, 143, -1)),
            ("ForeArm", (45, 143, -3)),
            ("Hand", (72, 143, -1)),
            ("Finger", (81, 143, -1)),
        ]
        for parent, limb in (("Hips", leg), ("Chest", arm)):
            for name, (a, b, c) in limb:
                joints.append((side + name, parent, (a * x, b, c)))
                parent = side + name
    rig = armature("Armature", [BoneSpec(prefix + n, p and prefix + p, h, np.add(h, (0, 1, 0))) for n, p, h in joints])
    rig.scale, rig.rotation_euler.x = (0.01, 0.01, 0.01), np.pi / 2
    return rig


def empty(location, name="Target"):
    ob = link(name)
    ob.location = location
    return ob


def animate(owner, name, frames, values):
    for frame, value in zip(frames, values):
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=float(frame))


def push_down(rig, start=None):
    """Move the active action to a new NLA track, and return its strip."""
    data = rig.animation_data
    strip = data.nla_tracks.new().strips.new(data.action.name, start or int(data.action.frame_range[0]), data.action)
    versions.assign_action(strip, data.action, versions.slot_handle(rig))
    data.action = None
    return strip


def mover(points, frames=None):
    ob = link("Target")
    animate(ob, "location", range(1, len(points) + 1) if frames is None else frames, points)
    return ob


def wanderer():
    return mover([(0.5, 1.2, 0.3), (-0.4, 1.5, 0.6), (0.2, 1.0, -0.5)], (1, 10, 20))


def chain(rig, target, root=None, tip=None, **settings):
    added = rig.surefoot.chains.add()
    added.root, added.tip = root or rig.pose.bones[0].name, tip or rig.pose.bones[-1].name
    added.target = target if isinstance(target, bpy.types.Object) else empty(target)
    for name, value in settings.items():
        setattr(added, name, value)
    return added


def arm(**settings):
    """A bent two-bone limb with a chain to a moving target."""
    rig = polyline(BENT)
    return rig, chain(rig, wanderer(), **settings)


def cone(bone, degrees, twist=180):
    limit, angle = bone.surefoot, np.radians(degrees)
    limit.limit, limit.twist_min, limit.twist_max = "CONE", -np.radians(twist), np.radians(twist)
    limit.cone_x_min, limit.cone_x_max, limit.cone_z_min, limit.cone_z_max = -angle, angle, -angle, angle


def hinge(bone, axis, low=-180, high=180):
    limit = bone.surefoot
    limit.limit, limit.hinge_axis, limit.hinge_min, limit.hinge_max = "HINGE", axis, np.radians(low), np.radians(high)


def go(frame):
    bpy.context.scene.frame_set(int(frame // 1), subframe=float(frame % 1))


def world(rig, bone):
    bpy.context.view_layer.update()
    return rig.matrix_world @ rig.pose.bones[bone].matrix


def head(rig, bone):
    return np.array(world(rig, bone).translation, float)


def tail(rig, bone=-1):
    return np.array(world(rig, bone) @ Vector((0, rig.pose.bones[bone].bone.length, 0)), float)


def where(ob):
    bpy.context.view_layer.update()
    return np.array(ob.matrix_world.translation, float)


def dist(a, b=0):
    return np.linalg.norm(np.subtract(a, b), axis=-1)


def pose(rig):
    """World matrices (bones, 4, 4)."""
    bpy.context.view_layer.update()
    return np.array([rig.matrix_world @ bone.matrix for bone in rig.pose.bones], float)


def play(rig, frames):
    """World matrices (frames, bones, 4, 4)."""
    return np.array([(go(frame), pose(rig))[1] for frame in frames])


def degrees_apart(a, b):
    a, b = (np.array(m, float)[..., :3, :3] for m in (a, b))
    a, b = (m / np.linalg.norm(m, axis=-2, keepdims=True) for m in (a, b))
    return np.degrees(2 * np.arcsin(np.minimum(np.linalg.norm(a - b, axis=(-2, -1)) / 8**0.5, 1)))


def turns(poses):
    """The largest turn of any bone from each frame to the next, in degrees."""
    return degrees_apart(poses[1:], poses[:-1]).max(-1)


def swing(bone):
    return np.degrees((bone.matrix_basis.to_3x3() @ Vector((0, 1, 0))).angle((0, 1, 0)))


def gaps(rig, chains):
    return [dist(head(rig, settings.tip), where(settings.target)) for settings in chains]


def worst_gap(rig, settings, frames=range(1, 21)):
    tip = tail if settings.use_tail else head
    return max(dist((go(frame), tip(rig, settings.tip))[1], where(settings.target)) for frame in frames)


def keys(ob):
    """Everything about the active action's keys, by data path and index."""
    return {(c.data_path, c.array_index): keytable.read_keys(c).tolist() for c in versions.active_curves(ob)}


def curve(ob, path, index=0):
    return versions.active_channels(ob).fcurves.find(path, index=index)


def state(rig):
    """What a refusal or a cancelled job must leave as it was."""
    data, scene = rig.animation_data, bpy.context.scene
    bones = [
        (b.rotation_mode, np.nan_to_num(np.array(b.matrix_basis)).tolist(), versions.is_selected(b))
        for b in rig.pose.bones
    ]
    blocks = [sorted(ids.keys()) for ids in (bpy.data.actions, bpy.data.objects, bpy.data.scenes)]
    selection = [ob.name for ob in scene.objects if ob.select_get()]
    return data and data.action and data.action.name, keys(rig), bones, scene.frame_current, rig.mode, blocks, selection


def refused(rig, words, job=api.bake, **options):
    before = state(rig)
    with pytest.raises(api.SurefootError, match=words):
        job(rig, **options)
    assert state(rig) == before


def reopen(folder, name="file.blend"):
    path = str(folder / name)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)


def real(name):
    """A third-party rig playing its clip, and its entry in the catalogue."""
    if not RIGS.is_dir():
        pytest.skip("the folder of real rigs is absent")
    info, path = json.loads((RIGS / "rigs.json").read_text())[name], str(RIGS / name)
    if name.endswith(".blend"):
        try:
            bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False, load_ui=False)
        except RuntimeError:
            pytest.skip(f"{name} is from a newer Blender")
    elif name.endswith(".bvh"):
        bpy.ops.import_anim.bvh(filepath=path, **info["import_options"])
    else:
        (bpy.ops.import_scene.fbx if name.endswith(".fbx") else bpy.ops.import_scene.gltf)(filepath=path)
    rig, scene = bpy.data.objects[info["armature"]], bpy.context.scene
    make_active(rig)
    if info["walk_action"]:
        # Older importers add the object's name to an action's.
        names = [info["walk_action"], f"{info['walk_action']}_{rig.name}"]
        action = next(filter(None, map(bpy.data.actions.get, names)), rig.animation_data.action)
        versions.assign_action(rig.animation_data, action, action.slots[0].handle if versions.HAS_SLOTS else 0)
        scene.frame_start, scene.frame_end = int(np.ceil(info["first_good_frame"])), int(info["frame_range"][1])
    return rig, info


@contextmanager
def switched_off():
    """Surefoot is disabled in the block: in the preferences if it is an installed extension."""
    module = surefoot.__name__
    installed = module in bpy.context.preferences.addons
    bpy.ops.preferences.addon_disable(module=module) if installed else surefoot.unregister()
    try:
        yield
    finally:
        bpy.ops.preferences.addon_enable(module=module) if installed else surefoot.register()
