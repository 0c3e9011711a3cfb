"""What goes in comes out: motion, frame rate, range, axes and other clips, as Blender's own importers read them."""

import bpy
import numpy as np
import pytest
from command import (
    LEG,
    add_clip,
    furthest,
    gltf_clips,
    hill_file,
    hills,
    joints,
    load,
    play_clip,
    refusal,
    report,
    reset,
    save,
    walking_biped,
)
from kit import RIGS, animate, dist, edit, empty, mixamo, straight
from mathutils import Matrix

from surefoot import api
from surefoot.examples import creatures, grounds

FORMATS = ("blend", "glb", "gltf", "fbx", "bvh")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.every_blender
@pytest.mark.thorough(keep=1)
def test_each_format_plays_what_was_planted(kind, tmp_path):
    source, hill = save(tmp_path / "in.blend", walking_biped(slide=0.1)), hill_file(tmp_path / "hill.glb")
    rig = load(source)
    rig.surefoot.plant.ground = grounds.landscape(hills, np.linspace(-6, 6, 80), np.linspace(-12, 4, 110))
    api.plant(rig)
    wanted, last = joints(rig), bpy.context.scene.frame_end

    made = report("plant", source, "--ground", hill, "-o", tmp_path / f"out.{kind}")
    assert (made["fps"], made["frame_start"], made["frame_end"]) == (30, 1, last)
    rig = load(tmp_path / f"out.{kind}")
    assert bpy.context.scene.render.fps == 30 and np.allclose(rig.animation_data.action.frame_range, (1, last))
    assert furthest(wanted, joints(rig)) < 1e-3 * LEG
    assert ("Ground" in bpy.data.objects) == (kind == "blend")
    assert {path.name for path in tmp_path.iterdir()} == {"in.blend", "hill.glb", f"out.{kind}"}

    checked = report("check", tmp_path / f"out.{kind}", "--ground", hill, "--max-slide", "1%")
    assert len(checked["footing"]["footfalls"]) == len(made["footing"]["footfalls"])
    for worst in ("worst_slide", "worst_float"):
        assert checked["footing"][worst] == pytest.approx(made["footing"][worst], abs=0.005 * LEG)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.thorough(keep=1)
def test_a_root_bone_that_was_added_is_written_with_the_travel(kind, tmp_path):
    rig = walking_biped()
    edit(rig, lambda bones: bones.remove(bones["root"]))
    wanted = joints(rig)["head"]
    report("plant", save(tmp_path / "in.blend", rig), "--travel", "root", "-o", tmp_path / f"out.{kind}")
    shown = joints(load(tmp_path / f"out.{kind}"))
    assert dist(shown["head"], wanted).max() < 0.03 * LEG and dist(*shown["root"][[0, -1]]) > 2.9


@pytest.mark.parametrize("kind", FORMATS[1:])
@pytest.mark.every_blender
def test_each_format_is_read(kind, tmp_path):
    rig = walking_biped()
    wanted, source = joints(rig), save(tmp_path / f"in.{kind}", rig)
    made = report("plant", source, "-o", tmp_path / "out.blend")
    assert (made["fps"], made["frame_start"], made["frame_end"]) == (30, 1, len(wanted["hips"]))
    shown = joints(load(tmp_path / "out.blend"))
    assert max(dist(shown[bone], wanted[bone]).max() for bone in ("head", "hand.L", "foot.R")) < 0.05 * LEG


@pytest.mark.parametrize("fps", [12, 25, 30 / 1.001, 60])
@pytest.mark.thorough(keep=1)
def test_the_rate_and_range_last_through_every_format(fps, tmp_path):
    path = save(tmp_path / "0.blend", walking_biped(fps, 2))
    last = bpy.context.scene.frame_end
    for step, kind in enumerate(("glb", "fbx", "bvh", "blend"), 1):
        made = report("plant", path, "-o", path := tmp_path / f"{step}.{kind}")
        assert (made["fps"], made["frame_start"], made["frame_end"]) == (pytest.approx(fps), 1, last), kind
    assert gltf_clips(tmp_path / "1.glb") == {"Walk": pytest.approx((1 / fps, last / fps))}
    assert f"Frame Time: {1 / fps:.6f}" in (tmp_path / "3.bvh").read_text()


@pytest.mark.parametrize("kind", ["glb", "fbx"])
def test_a_clip_that_starts_late_keeps_its_frames(kind, tmp_path):
    rig = creatures.biped()
    bpy.context.scene.frame_start = 101
    made = report("walk", save(tmp_path / "in.blend"), "--distance", 2, "-o", tmp_path / f"out.{kind}")
    rig = load(tmp_path / f"out.{kind}", 24)
    assert made["frame_start"] == 101 and np.allclose(rig.animation_data.action.frame_range, (101, made["frame_end"]))


def test_sparse_gltf_keys_take_the_rate_that_they_fit(tmp_path):
    rig, bpy.context.scene.render.fps = creatures.biped(), 25
    animate(rig.pose.bones["head"], "location", (0, 7, 19, 31), [(0, 0, 0.01 * n) for n in range(4)])
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "in.glb"), export_force_sampling=False)
    (clip,) = report("inspect", tmp_path / "in.glb")["armatures"][0]["clips"]
    assert (clip["fps"], clip["frame_start"], clip["frame_end"]) == (25, 0, 31)
    assert report("inspect", tmp_path / "in.glb", "--fps", 50)["frame_end"] == 62


@pytest.mark.parametrize("kind", ["glb", "fbx"])
@pytest.mark.every_blender
@pytest.mark.thorough(keep=1)
def test_other_clips_stay_as_they_were(kind, tmp_path):
    rig = mixamo()
    animate(rig.pose.bones[0], "location", (1, 9), [(0, 0, 0), (0, 1, 0)])
    rig.animation_data.action.name, rig.animation_data.action.use_fake_user = "Idle", True
    add_clip(rig, "Nod", "mixamorig:Neck", (1, 12))
    play_clip(rig, "Nod")
    nod = joints(rig)
    made = report("walk", save(tmp_path / "in.blend"), "--name", "Stroll", "-o", tmp_path / f"out.{kind}")
    clips = report("inspect", tmp_path / f"out.{kind}")["armatures"][0]["clips"]
    assert [(clip["name"], clip["frame_end"]) for clip in clips[:1]] == [("Stroll", made["frame_end"])]
    assert {(clip["name"], clip["frame_end"]) for clip in clips[1:]} == {("Idle", 9), ("Nod", 12)}

    rig = load(tmp_path / f"out.{kind}", 24)
    assert np.ptp(joints(rig)["mixamorig:Hips"][:, 1]) > 7
    play_clip(rig, "Nod")
    assert furthest(nod, joints(rig)) < 1e-3  # though the walk keys the object and the legs, and the nod does not

    report("plant", tmp_path / f"out.{kind}", "--action", "stroll", "--only-result", "-o", tmp_path / "one.glb")
    assert list(gltf_clips(tmp_path / "one.glb")) == ["Stroll"]


@pytest.mark.parametrize("kind", ["glb", "fbx"])
def test_what_else_moves_in_a_clip_stays_with_it(kind, tmp_path):
    rig = walking_biped(24)
    add_clip(rig, "Nod", "head", (1, 12))
    animate(empty((0, 0, 0), "Prop"), "location", (1, 11), [(0, 0, 0), (2, 0, 0)])
    report("plant", save(tmp_path / "in.blend"), "-o", tmp_path / f"mid.{kind}")
    report("plant", tmp_path / f"mid.{kind}", "--action", "Walk", "-o", tmp_path / f"out.{kind}")
    load(tmp_path / f"out.{kind}", 24)
    assert [(bpy.context.scene.frame_set(f), bpy.data.objects["Prop"].location.x)[1] for f in (1, 11)] == pytest.approx(
        [0, 2], abs=1e-4
    )


def test_nla_layers_are_mixed_into_an_export(tmp_path):
    source = save(tmp_path / "in.blend", walking_biped(slide=0.1))
    for kind in ("blend", "glb"):
        report("plant", source, "--set", "as_layer=on", "-o", tmp_path / f"out.{kind}")
    rig = load(tmp_path / "out.blend")
    assert rig.animation_data.nla_tracks
    assert furthest(joints(rig), joints(load(tmp_path / "out.glb"))) < 1e-3 * LEG


@pytest.mark.parametrize("kind", ["glb", "fbx"])
@pytest.mark.thorough(keep=1)
def test_modifiers_and_custom_properties_survive(kind, tmp_path):
    rig = walking_biped()
    rig["team"] = 7
    for ob in bpy.data.objects:  # or the input would have these settings as custom properties of its own
        ob.property_unset("surefoot")
    if kind == "fbx":
        bpy.ops.export_scene.fbx(filepath=str(tmp_path / "in.fbx"), use_custom_props=True)
    else:
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / "in.glb"), export_extras=True)
    report("plant", tmp_path / f"in.{kind}", "--scale", 2, "-o", tmp_path / f"a.{kind}")  # through the exporter
    rig = load(tmp_path / f"a.{kind}")
    assert b"surefoot" not in (tmp_path / f"a.{kind}").read_bytes().replace(b".surefoot-", b"")
    assert rig["team"] == 7

    reset()
    creatures.biped().children[0].modifiers.new("Array", "ARRAY").count = 2
    single = np.ptp([v.co.x for v in bpy.data.objects["Biped Skin"].data.vertices])
    report("walk", save(tmp_path / "b.blend"), "--distance", 1, "-o", tmp_path / f"b.{kind}")
    assert load(tmp_path / f"b.{kind}").children[0].dimensions.length > 1.4 * single


@pytest.mark.parametrize("up", ["Y", "Z"])
def test_a_bvh_shows_which_way_is_up_and_keeps_it(up, tmp_path):
    rig = walking_biped()
    wanted = joints(rig)
    if up == "Y":
        rig.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X"))
        rig.data.update_tag()
    assert report("inspect", save(tmp_path / "in.bvh", rig))["up"] == up
    report("plant", tmp_path / "in.bvh")
    assert furthest(wanted, joints(load(tmp_path / "in_planted.bvh", up=up))) < 0.05 * LEG


def test_a_bvh_that_does_not_show_it_asks(tmp_path):

    rig = straight(1, 1, 1, 1)
    animate(rig.pose.bones[1], "rotation_quaternion", (1, 20), [(1, 0, 0, 0), (1, 0, 0, 0.1)])
    assert "--up Y or --up Z" in refusal("check", save(tmp_path / "in.bvh", rig))


def test_a_rest_pose_that_lies_down_gives_way_to_the_clip(tmp_path):
    rig = walking_biped()
    rig.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X"))
    animate(rig.pose.bones["root"], "rotation_quaternion", [1], [(1, 1, 0, 0)])
    upright = joints(rig)
    assert upright["head"][:, 2].min() > 1.4
    made = report("plant", save(tmp_path / "in.bvh", rig))
    assert "a stance was built" in made["warnings"][0] and made["footing"]["worst_slide"] < 1e-3 * LEG
    assert furthest(upright, joints(load(tmp_path / "in_planted.bvh", up="Z"))) < 0.06 * LEG


@pytest.mark.parametrize("kind", ["blend", "glb"])
def test_up_and_scale_stand_a_lying_giant_on_its_feet(kind, tmp_path):
    rig = creatures.biped()
    rig.rotation_euler.x, rig.scale = -np.pi / 2 if kind == "blend" else np.pi / 2, (100, 100, 100)
    source, up = save(tmp_path / f"in.{kind}"), "Y" if kind == "blend" else "Z"
    assert report("walk", source, "--distance", 200)["warning_codes"] == ["stance_guessed"]
    report("walk", source, "--up", up.lower(), "--scale", 0.01, "--distance", 2, "-o", tmp_path / "out.glb")
    head = joints(load(tmp_path / "out.glb", 24))["head"]
    assert head[:, 2] == pytest.approx(1.6, abs=0.08) and np.ptp(head[:, 1]) == pytest.approx(2, abs=0.1)


def test_a_bvh_gets_the_travel_scale_and_names_that_blenders_exporter_would_lose(tmp_path):
    rig = mixamo("my rig ")
    edit(rig, lambda bones: setattr(bones.new("Loose"), "tail", (0, 5, 0)))
    source = save(tmp_path / "in.blend")
    for kind in ("blend", "bvh"):
        report("walk", source, "--path", "0,0 0,-2 2,-3", "-o", tmp_path / f"out.{kind}")
    wanted = {name.replace(" ", "_"): track for name, track in joints(load(tmp_path / "out.blend")).items()}
    assert furthest(wanted, joints(load(tmp_path / "out.bvh"))) < 1e-3


def test_a_rigid_skeleton_gets_positions_on_its_root_alone(tmp_path):
    mixamo()
    report("walk", save(tmp_path / "in.blend"), "--distance", 1, "-o", tmp_path / "out.bvh")
    assert (tmp_path / "out.bvh").read_text().count("CHANNELS 6") == 1


@pytest.mark.parametrize("kind", ["glb", "fbx"])
def test_pointed_legs_keep_their_ends_without_their_tails(kind, tmp_path):
    creatures.crawler()
    report("walk", save(tmp_path / f"in.{kind}"), "--distance", 2, "-o", tmp_path / "out.blend")
    rig = load(tmp_path / "out.blend")
    assert len(rig.surefoot.legs) == 8
    for frame in (1, 30, 60):
        bpy.context.scene.frame_set(frame)
        skin = rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
        assert min((skin.matrix_world @ v.co).z for v in skin.data.vertices) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("kind", ["blend", "fbx", "gltf"])
@pytest.mark.thorough(keep=1)
def test_ground_from_any_format_leaves_the_rate_alone(kind, tmp_path):
    source, hill = save(tmp_path / "in.blend", walking_biped(50, 2)), hill_file(tmp_path / f"hill.{kind}")
    made = report("plant", source, "--ground", hill, "--keep-ground", "-o", tmp_path / "out.glb")
    assert made["fps"] == 50 and made["before"]["worst_float"] > 0.1 and made["footing"]["worst_float"] == 0
    toe = joints(load(tmp_path / "out.glb", 50))["toe.L"]
    assert "Ground" in bpy.data.objects
    assert (toe[:, 2] - hills(*toe.T[:2])).min() == pytest.approx(0.03, abs=0.01)


@pytest.mark.parametrize(
    ("name", "clip", "fps", "last"),
    [
        ("cmu_12_01_walk.bvh", "cmu_12_01_walk", 120, 524),
        ("fair_zombie_walk.bvh", "fair_zombie_walk", 30, 779),
        ("cmu_09_11_run.fbx", "09_11", 120, 166),
        ("m2m_kaiju.glb", "Walk RM", 30, 101),
        ("quaternius_robot.fbx", "Robot_Walking", 24, 24),
    ],
)
@pytest.mark.thorough(keep=1)
def test_real_clips_pass_their_check_only_once_planted(name, clip, fps, last, tmp_path):
    if not RIGS.is_dir():
        pytest.skip("the folder of real rigs is absent")
    report("check", RIGS / name, "--action", clip, "--max-slide", "1%", code=1)
    report("plant", RIGS / name, "--action", clip, "--only-result", "-o", tmp_path / "out.glb")
    checked = report("check", tmp_path / "out.glb", "--max-slide", "1%")
    assert (checked["fps"], checked["frame_end"] - checked["frame_start"]) == (fps, last - 1)
    assert checked["frame_start"] == (0 if clip == "Robot_Walking" else 1)  # a cycle starts at time 0
