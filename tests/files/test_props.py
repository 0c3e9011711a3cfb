"""Targets, leaders and other props that come in a file with the armature."""

import bpy
import numpy as np
import pytest
from command import add_clip, gltf_clips, joints, load, refusal, report, save
from kit import animate, dist, empty, go, head, where

from surefoot.examples import creatures

CUP = np.array([(0.3, -0.3, 1.2), (0.4, -0.2, 1.5)])
REACH = ("--reach", "arm.L", "hand.L", "Cup", "--set", "use_tail=off")


def prop(name, frames, points):
    ob = empty(points[0], name)
    animate(ob, "location", frames, points)
    return ob


def shot(path, nods=True):
    """Blender's exporters give each object's action a clip of its own."""
    rig = creatures.biped()
    if nods:
        animate(rig.pose.bones["head"], "rotation_quaternion", (1, 20), [(1, 0, 0, 0), (1, 0.2, 0, 0)])
        rig.animation_data.action.name = "Nod"
    prop("Cup", (1, 20), CUP)
    empty((0, 0, 0), "Lead").parent = prop("Cart", (1, 90), [(0, 0, 0), (0, -3, 0)])
    return save(path)


@pytest.mark.parametrize(("kind", "nods"), [("glb", True), ("glb", False), ("fbx", True)])
@pytest.mark.thorough(keep=1)
def test_a_target_and_a_leader_play_their_own_clips(kind, nods, tmp_path):
    source = shot(tmp_path / f"in.{kind}", nods)
    made = report("bake", source, *REACH, *("--action", "Nod") * nods, "-o", tmp_path / "out.glb")
    assert (made["frame_end"], made["chains"][0]["use_tail"]) == (20, False) and "its head" in made["summary"]
    rig = load(tmp_path / "out.glb", 24)
    assert dist(joints(rig, [1, 20])["hand.L"], CUP).max() < 1e-3
    assert dist(head(rig, "hand.L"), where(bpy.data.objects["Cup"])) < 1e-3

    made = report("walk", source, "--leader", "Lead", "-o", tmp_path / "walk.glb")
    assert made["frame_end"] == 90 and not made["warnings"]
    assert joints(load(tmp_path / "walk.glb", 24))["hips"][-1, 1] == pytest.approx(-3, abs=0.1)
    assert any("CupAction" in name for name in report("inspect", source)["clips"])


def test_a_prop_with_several_clips_needs_one_named(tmp_path):
    creatures.biped()
    for name, points in (("Lift", CUP), ("Lower", CUP[::-1])):
        cup = bpy.data.objects.get("Cup") or empty(CUP[0], "Cup")
        animate(cup, "location", (1, 20), points)
        data = cup.animation_data
        data.action.name = name
        data.nla_tracks.new().strips.new(name, 1, data.action)
        data.action = None
    source = save(tmp_path / "in.glb")
    assert "'Cup' has 2 clips. Give --with one of" in refusal("bake", source, *REACH)
    assert "no clip 'Spill'" in refusal("bake", source, *REACH, "--with", "Spill")
    report("bake", source, *REACH, "--with", "Lower", "-o", tmp_path / "out.glb")
    assert dist(joints(load(tmp_path / "out.glb", 24), [1, 20])["hand.L"], CUP[::-1]).max() < 1e-3


def test_a_leader_that_stays_put_is_said_so(tmp_path):
    creatures.biped(), empty((0, 0, 0), "Post")
    assert "'Post' stays put" in report("walk", save(tmp_path / "in.blend"), "--leader", "Post")["warnings"][0]


def test_a_prop_that_outlasts_the_result_keeps_all_its_keys(tmp_path):
    report("bake", shot(tmp_path / "in.blend"), *REACH, "--end", 20, "-o", tmp_path / "out.glb")
    assert gltf_clips(tmp_path / "out.glb") == {
        "Nod": pytest.approx((1 / 24, 20 / 24)),
        "CartAction": pytest.approx((1 / 24, 90 / 24)),
    }


def test_reaching_again_uses_the_stored_chain(tmp_path):
    source = shot(tmp_path / "in.blend")
    report("bake", source, *REACH, "--overwrite")
    report("bake", source, "--reach", "arm.L", "hand.L", "Lead", "--overwrite")
    assert [chain.target.name for chain in load(source).surefoot.chains] == ["Lead"]


@pytest.mark.thorough
def test_a_preview_shows_the_target(tmp_path):
    creatures.biped(), empty((0.3, -0.8, 1.2), "Cup")
    report("bake", save(tmp_path / "in.blend"), *REACH, "--end", 8, "--preview", tmp_path / "strip.png")
    red, _, blue, _ = np.reshape(bpy.data.images.load(str(tmp_path / "strip.png")).pixels[:], (-1, 4)).T
    assert (blue > red + 0.3).sum() > 8 * 50


def test_walks_from_afar_leave_the_other_clips_where_they_were(tmp_path):
    rig = creatures.biped()
    rig.animation_data_create()
    add_clip(rig, "Nod", "head", (1, 9))
    go(20)
    source = save(tmp_path / "in.blend")
    for path in ("5,5 5,3", "-4,4 -4,2"):
        report("walk", source, f"--path={path}", "--overwrite")
    report("bake", source, "--action", "Nod", "--reach", "arm.L", "hand.L", "head", "-o", tmp_path / "out.glb")
    assert dist(joints(load(tmp_path / "out.glb", 24), [5])["hips"][0, :2]) < 0.05
