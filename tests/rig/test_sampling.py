"""Reading curves and stepping the scene agree with each other, and with Blender."""

import itertools

import bpy
import numpy as np
import pytest
from kit import BENT, animate, arm, curve, edit, go, link, mover, polyline, state, worst_gap
from mathutils import Quaternion

from surefoot import api
from surefoot.progress import run
from surefoot.rig.scene.channels import Place, rotation_property
from surefoot.rig.scene.dependencies import Dependencies
from surefoot.rig.scene.motion import Wanted
from surefoot.rig.scene.sampling import Sampler

pytestmark = pytest.mark.every_blender

FRAMES = np.array([0.5, 1, 4.25, 9, 15])


def sample(place, always_step=False):
    with Sampler(bpy.context.scene, Wanted({place}), Dependencies(), always_step) as sampler:
        matrix = run(sampler.read(FRAMES)).world(place)
    rows = np.concatenate(
        [np.broadcast_to(matrix.linear, (3, 3, 5)), np.broadcast_to(matrix.origin, (3, 5))[:, None]], 1
    )
    return rows.transpose(2, 0, 1), sampler.steps


def shown(place):
    def matrix():
        return place.ob.matrix_world @ place.owner.matrix if place.bone else place.ob.matrix_world.copy()

    return np.array([(go(frame), matrix())[1] for frame in FRAMES], float)[:, :3]


def shake(owner, random, mode="QUATERNION"):
    owner.rotation_mode = mode
    name = rotation_property(mode)
    animate(owner, name, (1, 10), random.uniform(0.2, 1, (2, len(getattr(owner, name)))))
    animate(owner, "location", (1, 10), random.normal(size=(2, 3)))
    animate(owner, "scale", (1, 10), random.uniform(0.6, 1.5, (2, 3)))


@pytest.mark.parametrize("inherit_scale", ["FULL", "FIX_SHEAR", "ALIGNED", "AVERAGE", "NONE", "NONE_LEGACY"])
def test_curves_give_blenders_pose_under_every_bone_flag(inherit_scale):
    rig, random = polyline([*BENT, (1, 2, 1)]), np.random.default_rng(0)
    edit(rig, lambda bones: [setattr(bone, "roll", 0.7) for bone in bones])
    for owner, mode in zip([rig, *rig.pose.bones], ("XZY", "QUATERNION", "AXIS_ANGLE", "YXZ")):
        shake(owner, random, mode)
    for connected, local, inherit_rotation in itertools.product((True, False), repeat=3):
        edit(rig, lambda bones, connected=connected: setattr(bones[2], "use_connect", connected))
        for bone in list(rig.data.bones)[::2]:
            bone.inherit_scale, bone.use_local_location, bone.use_inherit_rotation = (
                inherit_scale,
                local,
                inherit_rotation,
            )
        direct, stepped = sample(Place(rig, "b2"))
        assert not stepped
        assert np.allclose(direct, shown(Place(rig, "b2")), atol=3e-5)
        assert np.allclose(direct, sample(Place(rig, "b2"), always_step=True)[0], atol=3e-5)


def on_bone(ob):
    ob.parent, ob.parent_type, ob.parent_bone = polyline(BENT), "BONE", "b1"
    ob.matrix_parent_inverse = Quaternion((0.3, 0, 1)).to_matrix().to_4x4()
    shake(ob.parent.pose.bones[0], np.random.default_rng(1))


def stashed(ob, mute):
    track = ob.animation_data.nla_tracks.new()
    track.strips.new("Strip", 3, ob.animation_data.action)
    track.mute = mute
    if not mute:
        ob.animation_data.action = None


def mute_group(muted):
    muted.group = muted.group or muted.id_data.groups.new("Group")
    muted.group.mute = True


def driven_by_scene(ob):
    driver = ob.driver_add("scale", 0).driver
    target = driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path, driver.expression = (
        "SCENE",
        bpy.context.scene,
        "frame_current",
        "var + 1",
    )


@pytest.mark.parametrize(
    ("complicate", "steps"),
    [
        (on_bone, False),
        (lambda ob: curve(ob, "location").modifiers.new("NOISE"), False),
        (lambda ob: setattr(curve(ob, "location"), "mute", True), False),
        (lambda ob: mute_group(curve(ob, "location")), True),
        (lambda ob: stashed(ob, mute=True), False),
        (lambda ob: stashed(ob, mute=False), True),
        (lambda ob: setattr(ob, "delta_location", (1, 0, 0)), True),
        (lambda ob: setattr(ob.constraints.new("TRACK_TO"), "target", link("Other")), True),
        (lambda ob: setattr(ob.driver_add("scale", 0).driver, "expression", "frame"), True),
        (driven_by_scene, True),
        (lambda ob: setattr(bpy.context.scene.render, "frame_map_new", 50), True),
    ],
)
def test_the_scene_is_stepped_only_where_curves_would_be_wrong(complicate, steps):
    ob = mover([(0, 0, 0), (1, 2, 3)], (1, 10))
    complicate(ob)
    got, stepped = sample(Place(ob))
    assert stepped == steps
    assert np.allclose(got, shown(Place(ob)), atol=1e-5)


def test_a_frame_handler_that_moves_the_target_is_followed_and_the_scene_put_back():
    rig, settings = arm()
    settings.target.animation_data_clear()

    def handler(scene, _=None):
        settings.target.location = (scene.frame_current / 40, 1.2, 0)

    bpy.app.handlers.frame_change_pre.append(handler)
    try:
        go(3)
        before = state(rig)
        api.bake(rig)
        assert state(rig)[3:5] == before[3:5] and state(rig)[5][1:] == before[5][1:]
        assert worst_gap(rig, settings) < 2e-4
    finally:
        bpy.app.handlers.frame_change_pre.remove(handler)


@pytest.mark.parametrize("real_scene", [False, True])
def test_stepping_does_not_evaluate_the_skin(real_scene):
    rig, settings = arm()
    settings.target.constraints.new("LIMIT_LOCATION")
    if real_scene:
        driven_by_scene(settings.target)
    skin = link("Skin", bpy.data.meshes.new("Skin"))
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    skin.select_set(True)
    seen = []

    def progress(_):
        stages = [scene.view_layers[0].depsgraph for scene in bpy.data.scenes if "Surefoot probe" in scene.objects]
        seen.extend(any(ob.original == skin for ob in depsgraph.objects) for depsgraph in stages)

    api.bake(rig, progress=progress)
    assert len(seen) >= 20 and not any(seen)
    assert skin.visible_get() and skin.select_get()
