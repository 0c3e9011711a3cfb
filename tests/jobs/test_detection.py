"""Finding the creature."""

from functools import partial

import bpy
import numpy as np
import pytest
from feet import walker
from kit import BENT, edit, mixamo, polyline, real, refused, world
from mathutils import Quaternion, Vector

from surefoot import api
from surefoot.examples.creatures import biped, crawler, quadruped

REAL = [
    "cesium_man.glb",
    "mannequiny.glb",
    "quaternius_robot.fbx",
    "m2m_kaiju.glb",
    "m2m_rig_human.blend",
    "khronos_fox.glb",
    "m2m_spider.glb",
    "quaternius_spider.blend",
    "quaternius_wasp.fbx",
    "m2m_dragon.glb",
    "m2m_bird.glb",
    "quaternius_stegosaurus.fbx",
    "quaternius_trex.fbx",
    "cmu_12_01_walk.bvh",
    "cmu_09_11_run.fbx",
    "fair_zombie_walk.bvh",
]


def facing(rig):
    return np.array((rig.matrix_world.to_3x3() @ rig.surefoot.body.forward).normalized())


def strip_names(rig):
    names = {}
    for index, bone in enumerate(list(rig.data.bones)):
        names[f"j{index}"], bone.name = bone.name, f"j{index}"
    return names | {"": ""}


@pytest.mark.parametrize(
    ("make", "feet"), [(biped, 2), (quadruped, 4), (partial(crawler, 3), 6), (crawler, 8), (partial(crawler, 6), 12)]
)
@pytest.mark.parametrize(("yaw", "scale"), [(0, 1), (2.1, 70)])
def test_legs_and_facing_are_found_without_names_at_any_angle_and_scale(make, feet, yaw, scale):
    rig = make()
    names = strip_names(rig)
    rig.rotation_euler.z, rig.scale, rig.location = yaw, [scale] * 3, (3, 1, -40)
    report = api.detect_legs(rig)
    assert len(rig.surefoot.legs) == feet
    assert all(names[leg.root].startswith(("thigh", "arm.", "femur")) for leg in rig.surefoot.legs)
    assert names[rig.surefoot.body.bone] in ("hips", "body")
    agreement = facing(rig) @ (np.sin(yaw), -np.cos(yaw), 0)
    assert agreement > 0.99 or (agreement < -0.99 and feet > 4 and "guess" in report.warnings[0])


def test_all_the_parts_of_a_biped_and_a_quadruped():
    rig = mixamo("")
    assert not api.detect_legs(rig).warnings
    body = rig.surefoot.body
    assert [(leg.root, leg.foot, leg.toe) for leg in rig.surefoot.legs] == [
        (f"{s}UpLeg", f"{s}Foot", f"{s}ToeBase") for s in ("Left", "Right")
    ]
    assert (body.bone, body.chest, body.head, body.tail) == ("Hips", "Chest", "Head", "")
    assert sorted((arm.root, arm.hand) for arm in body.arms) == [("LeftArm", "LeftHand"), ("RightArm", "RightHand")]
    rig = quadruped()
    api.detect_legs(rig)
    body = rig.surefoot.body
    assert [leg.foot for leg in rig.surefoot.legs] == ["paw.L", "paw.R", "forepaw.L", "forepaw.R"]
    assert (body.root, body.chest, body.head, body.tail, len(body.arms)) == ("root", "chest", "head", "tail1", 0)


@pytest.mark.parametrize("name", REAL)
@pytest.mark.parametrize("named", [True, False])
def test_real_rigs(name, named):
    rig, info = real(name)
    rig.animation_data_clear()
    names = {bone: bone for bone in rig.pose.bones.keys()} if named else strip_names(rig)  # noqa: SIM118
    report = api.detect_legs(rig)
    assert len(rig.surefoot.legs) == len(info["legs"])
    assert all(any(names[leg.root] in bones[:2] for bones in info["legs"]) for leg in rig.surefoot.legs)
    assert facing(rig) @ info["rest_forward"] > 0.99 or (
        not named and any("guess" in doubt for doubt in report.warnings)
    )


@pytest.mark.parametrize("yaw", [1, 2, 3])
def test_an_unevenly_posed_insect_is_found_at_any_heading(yaw):
    rig, _ = real("quaternius_wasp.fbx")
    strip_names(rig)
    rig.rotation_euler.z += yaw
    api.detect_legs(rig)
    assert len(rig.surefoot.legs) == 6 and len(rig.surefoot.body.stance) == 1  # it hovers, so its body is levelled


def test_no_legs_is_a_refusal():
    rig = polyline([*BENT, (0, 3, 0), (0, 4, 0.2)])
    refused(rig, "no legs on 'Rig'", api.detect_legs)


def test_a_missing_leg_is_said_and_can_be_added_by_hand():
    rig = quadruped()

    def raise_paw(bones):
        bones["forearm.R"].name, bones["forepaw.R"].name = "lame", "paw"
        bones["lame"].tail, bones["paw"].tail = (-0.085, -0.5, 0.6), (-0.085, -0.55, 0.65)

    edit(rig, raise_paw)
    assert "different numbers" in " ".join(api.detect_legs(rig).warnings)
    api.add_leg(rig, bones=["arm.R", "paw"])
    assert (rig.surefoot.legs[3].root, rig.surefoot.legs[3].foot) == ("arm.R", "paw")
    api.remove_leg(rig, leg=0)
    assert len(rig.surefoot.legs) == 3


def test_a_paw_that_is_lifted_at_rest_is_still_a_leg():
    rig = quadruped()

    def lift_paw(bones):
        bones["forearm.R"].tail, bones["forepaw.R"].tail = (-0.085, -0.5, 0.2), (-0.085, -0.55, 0.17)

    edit(rig, lift_paw)
    api.detect_legs(rig)
    assert len(rig.surefoot.legs) == 4


def test_the_present_pose_can_be_the_stance():
    rig = biped()
    rig.surefoot.walk.cycle = "IN_PLACE"
    rig.pose.bones["hand.L"].rotation_quaternion = Quaternion((0.8, 0, 0))

    def wrist():
        api.walk(rig)
        return world(rig, "hand.L").col[1].xyz.angle(Vector(world(rig, "forearm.L").col[1].xyz))

    api.set_stance(rig)
    assert wrist() == pytest.approx(0.8, abs=0.05)
    api.set_stance(rig, rest=True)
    assert wrist() < 0.05


def test_a_leg_from_an_unknown_bone_is_refused():
    rig = biped()
    refused(rig, "'paw'", api.add_leg, bones=["thigh.L", "paw"])
    assert not rig.surefoot.legs


def test_a_leg_or_contact_from_a_library_is_not_removed(tmp_path):
    api.walk(walker(biped, 2))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, loaded):
        loaded.objects = ["Biped"]
    scene = bpy.context.scene
    scene.collection.objects.link(loaded.objects[0])
    rig = loaded.objects[0].override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    before = [len(leg.contacts) for leg in rig.surefoot.legs]
    refused(rig, "comes from the library of 'Biped'", api.remove_leg, leg=0)
    refused(rig, "comes from the library of 'Biped'", api.remove_contact, leg=0, contact=0)
    assert [len(leg.contacts) for leg in rig.surefoot.legs] == before
