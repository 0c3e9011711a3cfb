"""Cycles for games, presets, and the values that a walk chose for itself."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from command import fit_to_captures, gltf_clips, refusal, report, save
from feet import Played, walker
from kit import animate, degrees_apart, dist, go, mover, play, refused, state

from surefoot import api
from surefoot.cli.arguments import PRESETS as FLAG_PRESETS
from surefoot.examples.creatures import biped, crawler, quadruped
from surefoot.jobs.feet.walk_set import baking_set
from surefoot.locomotion.gait import tables
from surefoot.rig.scene import versions
from surefoot.rig.settings.presets import PRESETS

NAMES = {"Idle", "Walk", "Run", "Back", "Strafe Left", "Strafe Right", "Turn Left", "Turn Right"}
WAYS = {
    "Walk": (0, -1),
    "Run": (0, -1),
    "Gallop": (0, -1),
    "Back": (0, 1),
    "Strafe Left": (1, 0),
    "Strafe Right": (-1, 0),
}


def playing(rig, cycle):
    action = bpy.data.actions[cycle.action]
    versions.assign_action(rig.animation_data, action, versions.first_slot(action))
    return Played(rig, range(1, cycle.frame_end + 1))


@pytest.mark.parametrize("make", [biped, quadruped, crawler])
@pytest.mark.thorough(keep=1)
def test_a_set_with_root_motion_loops_in_phase_and_does_not_slide(scene, make):
    rig = walker(make, 0, cycle="ROOT_MOTION", travel="ROOT")
    made = api.walk_set(rig)
    assert {cycle.name for cycle in made.cycles} == NAMES | ({"Gallop"} if make is quadruped else set())
    assert not made.warnings and rig.animation_data.action.name == made.action == f"{rig.name} Walk"
    for cycle in made.cycles:
        played, seconds = playing(rig, cycle), (cycle.frame_end - 1) / scene.render.fps
        root, way = played.poses["root"], np.multiply(WAYS.get(cycle.name, (0, 0)), cycle.speed * seconds)
        assert bpy.data.actions[cycle.action].use_fake_user and played.slide < 5e-4
        assert dist(root[-1, :2, 3] - root[0, :2, 3], way) < 1e-3
        assert np.arctan2(root[-1, 1, 0], root[-1, 0, 0]) == pytest.approx(cycle.turn * seconds, abs=1e-3)
        for bone, poses in played.poses.items():
            first, last = np.linalg.solve(root[[0, -1]], poses[[0, -1]])
            assert degrees_apart(first, last) < 0.15 and dist(first[:3, 3], last[:3, 3]) < 1e-3, (cycle.name, bone)
        landings = [contact.frame_start for contact in played.contacts(rig.surefoot.legs[0])]
        assert cycle.name == "Idle" or (min(landings), max(landings)) == (1, cycle.frame_end), cycle.name
        assert cycle.name in ("Idle", "Run", "Gallop") or cycle.frame_end == made.frame_end


@pytest.mark.every_blender
def test_a_set_in_place_stays_there_and_check_feet_agrees():
    rig = walker(biped, 0)
    for cycle in api.walk_set(rig).cycles:
        root = playing(rig, cycle).poses["root"]
        assert np.ptp(root, axis=0).max() < 1e-4
        assert api.check_feet(rig).footing.worst_slide < 2e-3, cycle.name


def test_the_speed_goes_to_the_gait_that_it_was_set_for():
    def speeds(**settings):
        return {cycle.name: cycle.speed for cycle in api.walk_set(walker(biped, 0, **settings)).cycles}

    walking, running = speeds(speed=1), speeds(speed=4)
    assert (walking["Walk"], running["Run"]) == pytest.approx((1, 4)) and 1 < running["Walk"] < 2 < walking["Run"] < 4


def test_giving_up_a_set_changes_nothing():
    rig = walker(biped, 2)
    api.walk(rig)
    go(20)
    before = state(rig)
    for share in (0.05, 0.3):
        work = baking_set(rig)
        assert next(done for done in work if done > share) < 1
        work.close()
        assert state(rig) == before


def test_a_set_from_the_command_line_is_one_file_of_clips(tmp_path):
    source = save(tmp_path / "in.glb", biped())
    made = report("walk", source, "--game-set", "--preset", "brisk", "-o", tmp_path / "out.glb")
    assert set(gltf_clips(tmp_path / "out.glb")) == {f"Biped {name}" for name in NAMES}
    assert made["cycles"][0]["speed"] > 1.6
    assert "A .bvh holds one clip" in refusal("walk", source, "--game-set", "-o", tmp_path / "out.bvh")
    assert "--path has no effect with --game-set" in refusal("walk", source, "--game-set", "--path", "0,0 0,-1")


@pytest.mark.parametrize("way", [(1, 0, 0), (0, 1, 0), (0, 0, 2)])
def test_a_cycle_does_what_its_leader_does(scene, way):
    scene.frame_end = 49
    leader = mover([(0, 0, 0), (*way[:2], 0)], (1, 49))
    animate(leader, "rotation_euler", (1, 49), [(0, 0, 0), (0, 0, way[2])])
    rig = walker(biped, 0, cycle="ROOT_MOTION", travel="ROOT", leader=leader)
    assert not api.walk(rig).warnings
    played = Played(rig)
    root = played.poses["root"][-1]
    went = np.array([*root[:2, 3], np.arctan2(root[1, 0], root[0, 0])])
    assert np.allclose(went / dist(went), np.divide(way, dist(way)), atol=1e-3)
    played.assert_planted(0.9)


def test_presets_walk_as_their_names_say():
    rig, seen = walker(biped, 0, cycle="IN_PLACE"), {}
    for name in [*PRESETS, "NATURAL"]:
        bpy.ops.surefoot.use_preset(preset=name)
        made, played = api.walk(rig), Played(rig)
        assert not made.warnings
        seen[name] = [made.speed, *(played.track(bone)[:, 2].max() for bone in ("hips", "shin.L"))]
        seen[name].append(played.track("head")[:, 1].mean())
    speed, hips, knee, head = ({name: own[at] - seen["NATURAL"][at] for name, own in seen.items()} for at in range(4))
    assert speed["SNEAK"] < speed["TIRED"] < speed["STROLL"] < 0 < speed["BRISK"]
    assert hips["SNEAK"] < -0.03 and knee["MARCH"] > 0.08 and head["TIRED"] < -0.1
    refused(rig, "no preset 'JIG'.*'STROLL'", api.use_preset, preset="JIG")


@pytest.mark.every_blender
def test_the_menu_and_the_command_line_have_every_preset():
    files = {
        file.stem.upper(): file
        for folder in bpy.utils.preset_paths("surefoot/walk")
        for file in Path(folder).glob("*.py")
    }
    assert files.keys() == PRESETS.keys() == {name.upper() for name in FLAG_PRESETS}
    settings = walker(biped).surefoot.walk
    bpy.ops.script.execute_preset(filepath=str(files["SNEAK"]), menu_idname="SUREFOOT_PT_walk_presets")
    assert settings.straight_legs == 0


def test_the_values_that_were_used_give_the_same_walk_when_set():
    rig = walker(biped, 0, cycle="ROOT_MOTION")
    settings, first = rig.surefoot.walk, api.walk(rig)
    poses = play(rig, range(1, first.frame_end))
    assert settings.last_life_size == pytest.approx(0.92, abs=0.02) and 0.02 < settings.last_step_height < 0.15
    settings.stride, settings.cadence = settings.last_stride, settings.last_cadence
    go(1)
    again = api.walk(rig)
    assert (again.frame_end, again.speed) == pytest.approx((first.frame_end, first.speed), rel=1e-4)
    assert degrees_apart(play(rig, range(1, first.frame_end)), poses).max() < 0.1


@pytest.mark.thorough
def test_the_tool_refits_the_tables_that_are_shipped(tmp_path):
    fit_to_captures("fit_gaits.py", tmp_path, tmp_path / "new.json")
    for name, table in json.loads((tmp_path / "new.json").read_text())["gaits"].items():
        for new, old in zip(tables.from_table(table).legs, tables.captured(name).legs, strict=True):
            assert (
                max(np.abs(new.channels[channel] - weights).max() for channel, weights in old.channels.items()) < 2e-3
            )
