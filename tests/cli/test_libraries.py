"""Many clips, armatures and files in one run, and the jobs that pose."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from clips import drifting
from command import (
    add_clip,
    gltf_clips,
    joints,
    load,
    program,
    refusal,
    report,
    reports,
    reset,
    save,
    surefoot,
    walking_biped,
)
from kit import dist, empty, head

from surefoot.cli import console, tasks
from surefoot.examples import creatures
from surefoot.examples.building import link
from surefoot.rig.scene import versions


def library(path):
    """Two walks that slide, a nod and a pose."""
    rig = walking_biped(length=2)
    drifting(rig)
    twin = rig.animation_data.action.copy()
    twin.name, twin.use_fake_user = "Walk Twin", True
    add_clip(rig, "Nod", "head", (1, 20)), add_clip(rig, "Pose", "head", (1, 2))
    return save(path)


def slides(path):
    results = report("check", path, "--action", "*Walk*")["results"]
    return [own["footing"]["worst_slide_share"] > 0.01 for own in results]


@pytest.mark.every_blender
@pytest.mark.parametrize(("source", "kind"), [("glb", "glb"), ("fbx", "fbx"), ("glb", "fbx"), ("blend", "glb")])
def test_every_clip_is_planted_in_one_run(source, kind, tmp_path):
    path, output = library(tmp_path / f"in.{source}"), tmp_path / f"out.{kind}"
    assert slides(path) == [True, True]
    made = report("plant", path, "--all-actions", "-o", output)
    assert [own["status"] for own in made["results"]] == ["ok", "ok", "ok", "bad_input"]
    assert any("Pose" in warning and "Passed over" in warning for warning in made["warnings"])
    assert slides(output) == [False, False]
    assert len(report("inspect", output)["armatures"][0]["clips"]) == 4


def test_action_repeats_and_takes_patterns(tmp_path):
    path = library(tmp_path / "in.glb")
    made = report("plant", path, "--action", "Nod", "--action", "walk t*", "--name", "{clip} Fixed")
    assert [own["clip"] for own in made["results"]] == ["Nod Fixed", "Walk Twin Fixed"]
    assert len(gltf_clips(tmp_path / "in_planted.glb")) == 6
    assert "No clip matches 'Run*'" in refusal("plant", path, "--action", "Run*")
    assert "under four frames" in refusal("plant", path, "--action", "Walk", "--action", "Pose")
    assert "Put {clip} in --name" in refusal("plant", path, "--all-actions", "--name", "New")
    assert "holds one clip" in refusal("plant", path, "--all-actions", "--format", "bvh")


@pytest.mark.parametrize("kind", ["blend", "glb"])
def test_several_armatures_go_in_one_run(kind, tmp_path):
    for order, name in enumerate(("Guard A", "Guard B", "King")):
        creatures.biped(name).location.x = 2 * order
    made = report("walk", save(tmp_path / f"in.{kind}"), "--armature", "Guard*", "--distance", 3)
    assert [own["armature"] for own in made["results"]] == ["Guard A", "Guard B"]
    load(tmp_path / f"in_walk.{kind}", 24)
    bpy.context.scene.frame_set(made["frame_end"] + 30)
    ends = [head(bpy.data.objects[name], "hips")[:2] for name in ("Guard A", "Guard B", "King")]
    assert np.array(ends) == pytest.approx(np.array([(0, -3), (2, -3), (4, 0)]), abs=0.1)


@pytest.fixture
def clips(tmp_path):
    (folder := tmp_path / "clips").mkdir()
    save(folder / "a.bvh", walking_biped(length=1, slide=0.1))
    for name in ("b b.bvh", "c.bvh"):
        shutil.copy(folder / "a.bvh", folder / name)
    return folder


def test_jobs_give_the_same_files_in_the_same_order(clips, tmp_path):
    (clips / "broken.bvh").write_text("HIERARCHY")
    alone, together = (reports("plant", clips, "-o", tmp_path / str(jobs), "--jobs", jobs, code=2) for jobs in (1, 2))
    assert [own["status"] for own in together] == [own["status"] for own in alone] == ["ok", "ok", "bad_input", "ok"]
    written = [{path.name: path.read_bytes() for path in (tmp_path / jobs).iterdir()} for jobs in "12"]
    assert written[0] == written[1] and len(written[0]) == 3


def test_a_rerun_skips_what_is_finished(clips, tmp_path):
    words = ("plant", clips, "-o", tmp_path / "out", "--skip-finished")
    reports(*words)
    (tmp_path / "out" / "a.bvh").unlink()
    os.utime(tmp_path / "out" / "c.bvh", (0, 0))
    assert [own["status"] for own in reports(*words)] == ["ok", "skipped", "ok"]
    assert "3 skipped" in surefoot(*words).err


def test_a_folder_of_captures_goes_into_one_character(clips, tmp_path):
    reset(), creatures.biped()
    report("retarget", clips, "--to", save(tmp_path / "hero.glb"), "--overwrite")
    assert list(gltf_clips(tmp_path / "hero.glb")) == ["a", "b b", "c"]


def test_a_library_is_not_finished_once_an_old_clip_has_joined_its_folder(clips, tmp_path):
    reset(), creatures.biped()
    words = ("retarget", clips, "--to", save(tmp_path / "hero.glb"), "-o", tmp_path / "all.glb", "--skip-finished")
    assert [report(*words)["status"] for _ in range(2)] == ["ok", "skipped"]
    shutil.copy2(clips / "a.bvh", clips / "d.bvh")
    assert report(*words)["status"] == "ok" and "d" in gltf_clips(tmp_path / "all.glb")


@pytest.mark.skipif(not shutil.which("parallel"), reason="GNU parallel is not installed")
def test_the_recipe_for_gnu_parallel(clips, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "libraries.md").read_text(encoding="utf-8")
    (recipe,) = re.findall(r"```bash\n(.*?)```", page, re.DOTALL)
    (command := tmp_path / "surefoot").write_text(f'#!/bin/sh\nexec {shlex.join(program())} "$@"\n')
    command.chmod(0o755)
    (tmp_path / "machines.txt").write_text("2/:\n")  # this machine, without ssh
    (clips / "broken.bvh").write_text("HIERARCHY")
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "PARALLEL_HOME": str(tmp_path)}

    def failures():
        return subprocess.run(
            ["bash", "-c", recipe], cwd=tmp_path, env=environment, timeout=300, check=False
        ).returncode

    assert failures() == 1
    done = list((tmp_path / "planted").iterdir())
    assert len(done) == 3
    times = [path.stat().st_mtime for path in done]
    shutil.copy(clips / "a.bvh", clips / "broken.bvh")
    assert failures() == 0 and len(list((tmp_path / "planted").iterdir())) == 4
    assert [path.stat().st_mtime for path in done] == times


@pytest.mark.parametrize(
    "words",
    [
        "--deform-only",
        "--deform-only --format glb",
        "--keep-ground --format glb",
        "--only-result",
        "--reduce 1mm",
        "--replace",
        "--smooth 0.1 --smooth 0.2",
    ],
)
@pytest.mark.thorough(keep=3)
def test_an_option_with_no_effect_is_said_to_have_none(words, clips):
    made = report("plant", clips / "a.bvh", *words.split())
    assert made["warning_codes"] == ["option_ignored"] and words.split()[0] in made["warnings"][0]


def test_names_that_differ_only_in_case_collide_on_macos(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert tasks.identity(tmp_path / "Caf\u00e9.glb") == tasks.identity(tmp_path / "cafe\u0301.GLB")


def test_a_closed_pipe_as_windows_reports_it_ends_nothing(tmp_path):
    with (tmp_path / "pipe").open("w") as pipe:

        class Closed:
            fileno = pipe.fileno

            def write(self, _):
                raise OSError(22, "Invalid argument")

        console._write(Closed(), "lost")
        pipe.write("and so is this")
    assert (tmp_path / "pipe").read_text() == ""


@pytest.mark.parametrize("kind", ["blend", "glb", "fbx"])
def test_a_machine_is_baked_with_its_limits(kind, tmp_path):
    parts = [link(name) for name in ("Base", "Boom", "Ram", "Hook")]
    for part, parent, place in zip(parts, [None, *parts], [(0, 0, 0), (0, 0, 0.5), (0, 1, 0), (0, 0.5, 0)]):
        part.parent, part.location = parent, place
    empty((1, 1.5, 1), "Load")
    limits = ["--limit", "Base", "limit=hinge", "hinge_axis=0,0,1", "--limit", "Boom", "limit=hinge"]
    limits += ["--limit", "Ram", "limit=slide", "slide_max=1"]
    source, output = save(tmp_path / "crane.glb"), tmp_path / f"out.{kind}"
    report("bake", source, *limits, "--reach", "Base", "Hook", "Load", "--end", 5, "--max-gap", "1mm", "-o", output)
    with pytest.raises(StopIteration):  # it has no armature to return
        load(output)
    bpy.context.scene.frame_set(3)
    assert dist(bpy.data.objects["Hook"].matrix_world.translation, (1, 1.5, 1)) < 1e-3
    assert bpy.data.objects["Ram"].location.y > 1.3


@pytest.mark.parametrize("kind", ["blend", "glb"])
def test_a_pick_up_and_a_drag(kind, tmp_path):
    rig = walking_biped(length=2)
    cup = empty(np.add(joints(rig, [30])["hand.L"][0], (0.1, -0.15, 0.1)), "Cup")
    start, source = np.array(cup.location), save(tmp_path / f"in.{kind}")
    report("bake", source, "--pick-up", "hand.L", "Cup", 30, 60, "--set", "ease=8", "-o", tmp_path / f"carried.{kind}")
    report(
        "bake",
        source,
        "--drag",
        "hand.R",
        "Cup",
        30,
        10,
        "--name",
        "Reach",
        "-o",
        tmp_path / f"reach.{kind}",
        "--find-limits",
    )
    rig = load(tmp_path / f"carried.{kind}")
    hand = joints(rig, [50])["hand.L"][0]
    assert dist(bpy.data.objects["Cup"].matrix_world.translation, hand) < 0.2 < dist(start, hand)
    rig = load(tmp_path / f"reach.{kind}")
    assert dist(joints(rig, [30])["hand.R"][0], start) < 0.01 and "Reach" in versions.active_action(rig).name


def test_a_role_is_corrected(tmp_path):
    creatures.biped()
    source = save(tmp_path / "in.glb")
    assert len(report("inspect", source, "--role", "none=arm.L")["armatures"][0]["arms"]) == 1
    assert "is no role" in refusal("walk", source, "--role", "nose=head")
