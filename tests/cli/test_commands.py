"""Each command does its job, and its options take effect."""

import gc
import json
import struct

import bpy
import numpy as np
import pytest
from command import (
    LEG,
    add_clip,
    hill_file,
    joints,
    load,
    play_clip,
    refusal,
    report,
    reset,
    save,
    surefoot,
    walking_biped,
)
from feet import Played
from kit import BENT, animate, arm, dist, empty, head, keys, polyline, tail, wanderer, where, worst_gap

from surefoot import api
from surefoot.cli import arguments
from surefoot.examples import creatures, grounds
from surefoot.files import preview
from surefoot.rig.settings.chains import SOLVERS
from surefoot.rig.settings.locomotion import GAITS


def test_the_demo_saves_a_walk_under_any_name(tmp_path, monkeypatch, own_worker):
    monkeypatch.chdir(tmp_path)
    assert surefoot("demo").out.endswith("Saved surefoot_demo.blend\n")
    assert Played(load(tmp_path / "surefoot_demo.blend"), range(1, 60)).slide < 1e-3
    assert surefoot("demo", "--out", "shown.x", "--example", "biped").code == 0
    assert load((tmp_path / "shown.x").rename(tmp_path / "shown.blend")).name == "Biped"


def test_the_choices_are_the_add_ons_own():
    for words, own in ((arguments.EXAMPLES, api.EXAMPLES), (arguments.SOLVERS, SOLVERS), (arguments.GAITS, GAITS)):
        assert [word.upper().replace("-", "_") for word in words] == [i if isinstance(i, str) else i[0] for i in own]


def test_inspect_lists_armatures_clips_legs_and_chains(tmp_path):
    rig = walking_biped()
    add_clip(rig, "Nod", "head", (3, 12))
    api.add_chain(rig, bones=["hand.L"])
    polyline(BENT), grounds.rough(5), grounds.winding()
    found = report("inspect", source := save(tmp_path / "in.blend"))
    biped, limb = found["armatures"]
    assert [(c["name"], c["frame_start"], c["active"]) for c in biped["clips"]] == [
        ("Nod", 3, False),
        ("Walk", 1, True),
    ]
    assert [(leg["root"], leg["foot"]) for leg in biped["legs"]] == [("thigh.L", "foot.L"), ("thigh.R", "foot.R")]
    assert [(c["root"], c["tip"], c["target"]) for c in biped["chains"]] == [("arm.L", "hand.L", "Target hand.L")]
    assert (limb["legs"], limb["clips"], found["meshes"], found["curves"]) == ([], [], ["Ground"], ["Path"])
    text = surefoot("inspect", source).out
    assert all(word in text for word in ("2 armatures", "Clip 'Nod': frames 3-12", "Leg 'thigh.L'", "Chain 'hand.L'"))


def test_an_ambiguous_file_lists_the_choices(tmp_path):
    rig = walking_biped()
    add_clip(rig, "Nod", "head", (1, 12))
    creatures.quadruped("Dog")
    blend, fbx = save(tmp_path / "in.blend"), save(tmp_path / "in.fbx")
    assert "--armature one of: 'Biped', 'Dog'" in refusal("check", blend)
    assert "no armature 'Cat'" in refusal("check", blend, "--armature", "Cat")
    assert report("check", blend, "--armature", "Biped")["clip"] == "Walk"
    assert "'Dog' plays no clip" in refusal("plant", blend, "--armature", "Dog")
    line = refusal("check", fbx, "--armature", "Biped")
    assert "--action one of" in line and "Nod" in line and "Walk" in line
    assert "'Nod', 'Walk'" in refusal("check", blend, "--armature", "Biped", "--action", "Run")


def test_choosing_another_action_keeps_the_one_that_played(tmp_path):
    rig = walking_biped()
    rig.animation_data.action.copy().name = "Other"
    bpy.data.actions["Other"].use_fake_user = True
    report("plant", save(tmp_path / "in.blend"), "--action", "Other", "--overwrite")
    assert load(tmp_path / "in.blend").animation_data.action.name == "Other Planted"
    assert set(bpy.data.actions.keys()) == {"Walk", "Other", "Other Planted"}


def test_bake_keys_the_stored_chains(tmp_path):
    arm()
    made = report("bake", save(tmp_path / "in.blend"), "--start", 3, "--end", 15, "--solver", "DLS", "--max-gap", "1mm")
    rig = load(tmp_path / "in_baked.blend")
    assert (made["chains"][0]["solver"], made["frame_start"], made["frame_end"]) == ("DLS", 3, 15)
    assert worst_gap(rig, rig.surefoot.chains[0], range(3, 16)) < 2e-4

    report("bake", tmp_path / "in.blend", "--step", 5, "--loop", "--name", "Wave", "-o", tmp_path / "sparse.blend")
    rig = load(tmp_path / "sparse.blend")
    assert rig.animation_data.action.name == "Wave"
    assert [key[0] for key in next(iter(keys(rig).values()))] == [1, 6, 11, 16, 20]


def test_bake_makes_a_chain_for_a_file_that_stores_none(tmp_path):
    polyline(BENT), wanderer(), empty((3, 1, 0), "Elbow")
    source = save(tmp_path / "in.fbx")
    assert "--reach ROOT TIP TARGET" in refusal("bake", source)
    assert "no bone 'b7'" in refusal("bake", source, "--reach", "b0", "b7", "Target")
    assert "'Elbow'" in refusal("bake", source, "--reach", "b0", "b1", "Nothing")
    report(
        "bake",
        source,
        "--reach",
        "b0",
        "b1",
        "Target",
        "--pole",
        "b1",
        "Elbow",
        "--set",
        "softness=0",
        "--format",
        "blend",
    )
    rig = load(tmp_path / "in_baked.blend")
    for frame in (1, 10, 20):
        bpy.context.scene.frame_set(frame)
        target = where(bpy.data.objects["Target"])
        assert dist(tail(rig), target) < 2e-4 and (head(rig, "b1") - target / 2)[0] > 0.3


def test_a_gap_is_a_missed_threshold_but_is_written(tmp_path):
    _, chain = arm()
    animate(chain.target, "location", [10], [(0, 3, 0)])
    source = save(tmp_path / "in.blend")
    made = report("bake", source, "--max-gap", 0.5, code=1)
    assert "--max-gap 0.5" in made["missed"][0] and (tmp_path / "in_baked.blend").exists()
    assert report("bake", source, "--max-gap", 1)["warnings"]
    report("bake", source, "--strict", code=1)


def test_bake_holds(tmp_path):
    rig = walking_biped()
    api.add_hold(rig, bones=["hand.L"], frame_start=14, frame_end=18)
    report("bake", save(tmp_path / "in.blend"), "--holds", "--max-gap", "1mm")
    assert np.ptp(joints(load(tmp_path / "in_baked.blend"), range(14, 19))["hand.L"], axis=0).max() < 1e-3
    report("bake", tmp_path / "in.blend", "--holds", "--name", "Contact")
    rig = load(tmp_path / "in_baked.blend")
    assert rig.animation_data.action.name == "Contact"
    play_clip(rig, "Walk")
    assert np.ptp(joints(rig, range(14, 19))["hand.L"], axis=0).max() > 5e-3


def test_bake_makes_a_chain_look_at_its_target_and_a_miss_fails_the_threshold(tmp_path):
    polyline(BENT), empty((0, 1, 30))
    source = save(tmp_path / "in.blend")
    report("bake", source, "--look-at", "b1", "b1", "Target", "--set", "aim_axis=1,0,0", "--max-gap", "1mm")
    rig = load(tmp_path / "in_baked.blend")
    assert rig.pose.bones["b1"].matrix.col[0].xyz[:] == pytest.approx((0, 0, 1), abs=1e-3)
    rig.pose.bones["b1"].surefoot.limit, rig.surefoot.chains[0].target.location.x = "FIXED", 30
    ran = surefoot("bake", save(tmp_path / "stuck.blend"), "--max-gap", "1mm")
    assert ran.code == 1 and "aim off by" in ran.out + ran.err
    assert "3 numbers" in refusal(
        "bake", source, "--look-at", "b1", "b1", "Target", "--set", "aim_axis=1", "-o", tmp_path / "x.blend"
    )


def test_a_file_without_holds_is_told_where_they_come_from(tmp_path):
    walking_biped()
    line = refusal("bake", save(tmp_path / "in.glb"), "--holds")
    assert "no enabled hold" in line and ".blend" in line and "--reach" in line


def test_a_walk_goes_where_it_is_told(tmp_path):
    grounds.path([(0, 0, 0), (-2, 0, 0)])
    route = save(tmp_path / "route.blend")
    creatures.biped(), grounds.path([(0, 0, 0), (1, -2, 0)])
    animate(empty((0, 0, 0), "Guide"), "location", (1, 50), [(0, 0, 0), (0, -1.5, 0)])
    bpy.context.scene.frame_end = 80
    source = save(tmp_path / "in.blend")
    for words, end in (
        ((), (0, -8 * LEG)),
        (("--distance", 2), (0, -2)),
        (("--path", "Path.001"), (1, -2)),
        (("--path", "0,0 -1,-2"), (-1, -2)),
        (("--path", route), (-2, 0)),
        (("--leader", "Guide"), (0, -1.5)),
    ):
        report("walk", source, *words)
        assert dist(joints(load(tmp_path / "in_walk.blend"))["hips"][-1, :2], end) < 0.15, words
    assert "'Path', 'Path.001'" in refusal("walk", source, "--path", "Road")
    assert "two points or more" in refusal("walk", source, "--path", "1,2")


def test_marks_are_given_as_words(tmp_path):
    creatures.biped()
    source = save(tmp_path / "in.blend")
    plain = report("walk", source, "--distance", 8)
    waiting = report("walk", source, "--distance", 8, "--mark", "at=0.5,wait=3")
    assert 3 < (waiting["frame_end"] - plain["frame_end"]) / 24 < 5
    assert "RUN" in report("walk", source, "--distance", 8, "--mark", "at=0.3,gait=run")["gaits"]
    assert "wait" in refusal("walk", source, "--mark", "at=0.5,pause=3")


def test_a_walks_settings(tmp_path):
    creatures.quadruped()
    source = save(tmp_path / "in.blend")
    made = report("walk", source, "--gait", "Trot", "--speed", 1.5, "--travel", "root", "--set", "step-height=0.1")
    rig = load(tmp_path / "in_walk.blend")
    assert made["gaits"] == ["TROT"] and made["speed"] == pytest.approx(1.5, rel=0.05)
    assert rig.surefoot.walk.step_height == pytest.approx(0.1) and ("location", 1) not in keys(rig)

    report("walk", source, "--cycle", "in-place", "-o", tmp_path / "cycle.glb")
    report("check", tmp_path / "cycle.glb", "--max-slide", "0.3%")
    cycle = joints(load(tmp_path / "cycle.glb", 24))
    assert all(dist(track[0], track[-1]) < 2e-3 for track in cycle.values()) and np.ptp(cycle["paw.L"][:, 1]) > 0.2
    assert "Footprint" not in str(bpy.data.objects.keys())
    assert "arm_swing" in refusal("walk", source, "--set", "arms=1")
    assert "from 0 up to 2" in refusal("walk", source, "--set", "bob=9")
    assert "on or off" in refusal("walk", source, "--set", "keep_edits=maybe")


def test_plant_along_a_path_and_on_a_range(tmp_path):
    creatures.biped()
    report("walk", save(tmp_path / "in.blend"), "--cycle", "in-place", "-o", cycle := tmp_path / "cycle.glb")
    made = report("plant", cycle, "--path", "0,0 5,0", "--strict", "-o", tmp_path / "along.glb")
    assert dist(joints(load(tmp_path / "along.glb", 24))["hips"][-1, :2], (5, 0)) < 0.15 and made["frame_end"] > 60
    assert report("plant", cycle, "--path", "0,0 5,0", "--arrive", 120)["frame_end"] == 120
    assert "--path" in refusal("plant", cycle, "--arrive", 120)

    reset()
    before = joints(rig := walking_biped(slide=0.15))
    report("plant", save(tmp_path / "slides.blend", rig), "--start", 50)
    change = dist(joints(load(tmp_path / "slides_planted.blend"))["foot.L"], before["foot.L"])
    assert change[:49].max() < 1e-6 and change[55:].max() > 0.01


def test_check_tells_a_sliding_clip_from_a_clean_one(tmp_path):
    clean = save(tmp_path / "clean.glb", walking_biped())
    reset()
    sliding, hill = save(tmp_path / "sliding.glb", walking_biped(slide=0.1)), hill_file(tmp_path / "hill.glb")
    assert report("check", clean, "--max-slide", "2mm", "--max-penetration", 0.01, "--max-float", "1%")["missed"] == []
    slide = report("check", sliding)["footing"]["worst_slide"]
    assert 0.03 < slide < 0.15
    report("check", sliding, "--max-slide", f"{101 * slide}cm")
    ran = surefoot("check", sliding, "--max-slide", 0.99 * slide, "--quiet")
    assert (ran.code, ran.out) == (1, "") and "sliding.glb: Missed --max-slide" in ran.err
    assert (
        len(report("check", clean, "--ground", hill, "--max-float", "1%", "--max-slide", "1%", code=1)["missed"]) == 1
    )
    assert {path.name for path in tmp_path.iterdir()} == {"clean.glb", "sliding.glb", "hill.glb"}


def test_a_skid_at_the_end_of_a_locked_stance_is_slide():
    rig = walking_biped()
    assert api.check_feet(rig).footing.worst_slide < 2e-3
    end = bpy.context.scene.frame_end
    animate(rig, "location", (end + 30, end + 36), [(0, 0, 0), (0.02, 0, 0)])
    assert api.check_feet(rig).footing.worst_slide == pytest.approx(0.02, abs=0.003)


def pixels(path):
    image = bpy.data.images.load(str(path))
    return np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)


@pytest.mark.parametrize("kind", ["blend", "bvh"])
@pytest.mark.thorough(keep=1)
def test_a_strip_shows_the_character_moving_and_leaves_no_trace(kind, tmp_path):
    source = save(tmp_path / f"in.{kind}", walking_biped())
    made = report("plant", source, "-o", tmp_path / "out.blend", "--preview")
    assert made["preview"] == str(tmp_path / "out_preview.png")
    (across, down), (width, height) = preview.TILES, preview.TILE
    tiles = pixels(tmp_path / "out_preview.png").reshape(down, height, across, width, 4).swapaxes(1, 2)
    clay = (tiles[..., 0] > 1.6 * tiles[..., 2]).reshape(-1, height, width)
    assert (clay.mean((1, 2)) > 0.015).all() and not (clay[:, [0, -1]].any() or clay[:, :, [0, -1]].any())
    assert (clay[:3] != clay[1:4]).mean((1, 2)).min() > 0.005
    load(tmp_path / "out.blend")
    assert len(bpy.data.scenes) == 1 and len(bpy.data.objects) == (2 if kind == "blend" else 1)


@pytest.mark.thorough
def test_a_preview_leaves_no_renderer_holding_its_deleted_scene(tmp_path):
    def renderers():
        gc.collect()
        return sum(issubclass(type(held), bpy.types.RenderEngine) for held in gc.get_objects())

    rig, counts = walking_biped(), [renderers()]
    preview.render_preview(rig, set(), set(), (1, 8), tmp_path / "strip.png", lambda _: counts.append(renderers()))
    assert counts[-1] > counts[0] == renderers()


@pytest.mark.thorough
def test_a_film_lasts_as_long_as_its_clip(tmp_path):
    creatures.biped()
    bpy.context.scene.render.fps = 60
    made = report(
        "walk", save(tmp_path / "in.blend"), "--cycle", "in-place", "--gait", "run", "--preview", tmp_path / "a.MP4"
    )
    film = (tmp_path / "a.MP4").read_bytes()
    ticks, duration = struct.unpack_from(">II", film, film.index(b"mvhd") + 16)
    assert duration / ticks == pytest.approx(made["frame_end"] / 60, abs=0.04)


def test_the_json_has_its_documented_keys(tmp_path, own_worker):
    source = save(tmp_path / "in.blend", walking_biped())
    whole = json.loads(surefoot("plant", source, "--json", "--verbose").out)
    assert whole.keys() >= {"surefoot", "command", "exit_code", "error", "files"}
    assert whole["files"][0].keys() >= {
        *("input", "status", "error", "output", "preview", "summary", "warnings", "missed"),
        *("armature", "clip", "fps", "frame_start", "frame_end", "footing", "before", "unreached"),
    }
    figures = {"leg_length", "contacts", "worst_slide", "worst_penetration", "worst_float", "faults"}
    assert whole["files"][0]["footing"].keys() >= figures


def test_feet_with_no_ground_under_them_fail_the_check(tmp_path):
    walking_biped()
    grounds.landscape(lambda x, y: 0 * x, np.array([-1, 1]), np.array([-0.5, 1]))
    checked = report("check", save(tmp_path / "in.blend"), "--ground", "Ground", "--max-float", "1%", code=1)
    assert "no ground" in checked["warnings"][0] and "no ground" in checked["missed"][0]


def test_a_bake_leaves_an_action_that_is_not_playing_alone(tmp_path):
    rig, _ = arm()
    rig.animation_data_create()
    add_clip(rig, "Nod", "b1", (1, 12))
    assert report("bake", save(tmp_path / "in.blend"))["clip"] == "RigAction"


def test_options_overrule_a_stored_timed_shot(tmp_path):
    walk = creatures.biped().surefoot.walk
    walk.use_timing, walk.frame_arrive = True, 96
    source = save(tmp_path / "in.blend")
    assert report("inspect", source)["armatures"][0]["timed_shot"] == [1, 96]
    assert report("walk", source, "--distance", 6, "--speed", 1)["speed"] == pytest.approx(1, abs=0.01)
    cycle = report("walk", source, "--cycle", "in-place", "-o", tmp_path / "out.glb")
    assert f"frames 1-{cycle['frame_end']};" in cycle["summary"] and cycle["frame_end"] < 40
