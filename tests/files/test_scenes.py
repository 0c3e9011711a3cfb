"""Untidy .blend files through the command line: NLA, other scenes, units, props and other characters."""

import bpy
import numpy as np
import pytest
from command import LEG, add_clip, furthest, gltf_clips, joints, load, play_clip, report, save, walking_biped
from kit import animate, dist, empty, go, push_down, refused, where

from surefoot import api
from surefoot.examples import creatures
from surefoot.rig.scene import versions


@pytest.mark.parametrize("blend", ["COMBINE", "REPLACE"])
@pytest.mark.thorough(keep=1)
def test_a_layer_over_a_late_strip_is_planted_as_it_plays(blend, tmp_path):
    rig = walking_biped(slide=0.07)
    last = int(push_down(rig, 101).frame_end)
    animate(rig.pose.bones["arm.L"], "rotation_quaternion", (101, 130), [(1, 0, 0, 0), (1, 0.4, 0, 0)])
    rig.animation_data.action_blend_type = blend
    refused(rig, "layer over the NLA strips", api.plant)
    frames = range(101, last + 1)
    played, source = joints(rig, frames), save(tmp_path / "in.blend")
    for kind in ("blend", "glb"):
        made = report("plant", source, "--max-slide", "0.1%", "-o", tmp_path / f"out.{kind}")
        assert (made["frame_start"], made["frame_end"]) == (101, last) and "mixed" in made["warnings"][0]
        assert furthest(played, joints(load(tmp_path / f"out.{kind}"), frames)) < 0.1 * LEG
    assert "muted" in report("plant", source, "--action", "Walk", "--max-slide", "0.1%")["warnings"][0]


def test_a_pushed_down_clip_or_a_manual_range_sets_no_other_clips_length(tmp_path):
    rig = walking_biped()
    last, walk = bpy.context.scene.frame_end, (rig.animation_data.action, versions.slot_handle(rig))
    add_clip(rig, "Nod", "head", (1, 300))
    play_clip(rig, "Nod"), push_down(rig), versions.assign_action(rig.animation_data, *walk)
    bpy.context.scene.frame_end, nod = 250, bpy.data.actions["Nod"]
    nod.use_frame_range, nod.frame_start, nod.frame_end = True, 30, 60
    report("plant", save(tmp_path / "in.blend"), "-o", tmp_path / "out.glb")
    assert gltf_clips(tmp_path / "out.glb") == {
        "Walk": pytest.approx((1 / 30, last / 30)),
        "Nod": pytest.approx((1, 2)),
    }


def test_travel_on_the_object_does_not_carry_off_other_clips_or_the_next_plant(tmp_path):
    rig = creatures.biped()
    rig.surefoot.walk.cycle, rig.surefoot.walk.travel = "IN_PLACE", "HIPS"
    api.walk(rig)
    for curve in versions.active_curves(rig):
        for modifier in list(curve.modifiers):
            curve.modifiers.remove(modifier)
    add_clip(rig, "Nod", "head", (1, 9))
    go(20)
    source = save(tmp_path / "in.blend")
    api.plant(rig)
    once = joints(rig)
    api.plant(rig)
    assert np.ptp(once["hips"][:, 1]) > 1 and furthest(once, joints(rig)) < 0.01

    report("plant", source)
    rig = load(tmp_path / "in_planted.blend")
    play_clip(rig, "Nod")
    assert dist(where(rig)[:2]) < 1e-3


def test_an_armature_in_another_scene_and_in_rest_position(tmp_path):
    rig = walking_biped(length=2)
    rig.data.pose_position, bpy.context.window.scene = "REST", bpy.data.scenes.new("Titles")
    made = report("plant", save(tmp_path / "in.blend"), "-o", tmp_path / "out.glb")
    assert made["fps"] == 30 and "Pose Position" in made["warnings"][0]
    assert np.ptp(joints(load(tmp_path / "out.glb"))["hips"][:, 1]) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("kind", ["glb", "fbx"])
def test_centimetres_become_metres(kind, tmp_path):
    creatures.biped().scale, bpy.context.scene.unit_settings.scale_length = (100, 100, 100), 0.01
    report("walk", save(tmp_path / "in.blend"), "--distance", 200, "-o", tmp_path / f"out.{kind}")
    head = joints(load(tmp_path / f"out.{kind}", 24))["head"]
    assert head[:, 2] == pytest.approx(1.6, abs=0.08) and np.ptp(head[:, 1]) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("kind", ["glb", "fbx"])
def test_a_held_prop_and_keyed_shape_keys_go_along(kind, tmp_path):
    rig = walking_biped(length=2)
    follow = empty((0, 0, 0), "Cup").constraints.new("COPY_LOCATION")
    follow.target, follow.subtarget, skin = rig, "hand.L", rig.children[0]
    skin.shape_key_add(), skin.modifiers.new("Smooth", "SUBSURF")
    smile = skin.shape_key_add(name="Smile")
    smile.data[0].co.z += 0.1
    animate(smile, "value", (1, 20), (0, 1))
    creatures.quadruped().children[0].modifiers.new("Smooth", "SUBSURF")
    made = report("plant", save(tmp_path / "in.blend"), "--armature", "Biped", "-o", tmp_path / f"out.{kind}")
    load(tmp_path / f"out.{kind}")
    hand = joints(bpy.data.objects["Biped"], [40])["hand.L"][0]
    assert dist(where(bpy.data.objects["Cup"]), hand) < 1e-3 and "'Biped Skin'" in made["warnings"][0]
    assert bpy.data.shape_keys[0].key_blocks["Smile"].value == pytest.approx(1)


@pytest.mark.parametrize("kind", ["glb", "gltf", "fbx"])
@pytest.mark.thorough(keep=1)
def test_other_characters_keep_their_clips_behind_the_result(kind, tmp_path):
    crawler = creatures.crawler(name="A Crawler")
    animate(crawler.pose.bones["femur0.L"], "location", (1, 9), [(0, 0, 0), (0, 0.1, 0)])
    crawler.animation_data.action.name = "Twitch"
    add_clip(crawler, "Kick", "tibia1.R", (1, 12))
    animate(empty((0, 0, 0), "A Door"), "location", (1, 11), [(0, 0, 0), (2, 0, 0)])
    walking_biped(length=2)
    report("plant", save(tmp_path / "in.blend"), "--armature", "Biped", "-o", tmp_path / "in.glb")
    for source in (tmp_path / "in.blend", tmp_path / "in.glb"):
        report("plant", source, "--armature", "Biped", "--action", "Walk", "-o", tmp_path / f"out.{kind}")
        found = report("inspect", tmp_path / f"out.{kind}")
        assert {"Kick", "Twitch"} <= {clip["name"] for clip in found["armatures"][0]["clips"]}
        load(tmp_path / f"out.{kind}")
        assert np.ptp(joints(bpy.data.objects["Biped"])["hips"][:, 1]) > 1.9
        assert bpy.data.objects["A Door"].animation_data
