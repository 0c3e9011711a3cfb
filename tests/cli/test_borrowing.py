"""Clips from other files: `retarget`, and the styles of `walk`."""

import bpy
import numpy as np
import pytest
from command import add_clip, gltf_clips, joints, load, refusal, report, reports, reset, save, walking_biped

from surefoot.examples import creatures


@pytest.fixture
def files(tmp_path):
    (tmp_path / "clips").mkdir()
    rig = walking_biped(fps=60, length=2)
    for name in ("a.bvh", "b.fbx"):
        save(tmp_path / "clips" / name, rig)
    reset()
    hero = walking_biped(length=4, name="Hero")
    add_clip(hero, "Nod", "head", (1, 10))
    hero.scale = (2, 2, 2)
    save(tmp_path / "hero.glb"), save(tmp_path / "hero.blend")
    return tmp_path


@pytest.mark.every_blender
def test_a_folder_of_clips_goes_onto_a_character_that_keeps_its_own(files):
    done = reports("retarget", files / "clips", "--to", files / "hero.glb", "-o", files / "out", "--max-slide", "1%")
    assert [own["scale"] for own in done] == pytest.approx([2, 2], abs=0.02)
    assert next(iter(gltf_clips(files / "out" / "a.glb"))) == "a" and len(gltf_clips(files / "out" / "b.glb")) == 3
    hips = joints(load(files / "out" / "a.glb"))["hips"]
    assert np.linalg.norm(hips[-1] - hips[0]) == pytest.approx(4, abs=0.1)


def test_a_blend_keeps_its_frame_rate_and_the_clip_its_speed(files):
    theirs = report("check", files / "clips" / "a.bvh")
    ours = report("retarget", files / "clips" / "a.bvh", "--to", files / "hero.blend", "--pair", "head=")
    assert ours["fps"] == 30 and ours["output"].endswith("a_retargeted.blend") and "head" not in dict(ours["pairs"])
    assert ours["frame_end"] - 1 == pytest.approx((theirs["frame_end"] - 1) / 2, abs=0.5)


def test_what_cannot_be_retargeted_is_refused(files):
    clip, hero = files / "clips" / "a.bvh", files / "hero.glb"
    assert "would replace the input" in refusal("retarget", clip, "--to", hero, "-o", hero)
    assert "no bone 'tail'" in refusal("retarget", clip, "--to", hero, "--pair", "head=tail")
    assert "--to" in refusal("retarget", clip)
    reset(), creatures.quadruped()
    assert "a biped, and 'Quadruped' a quadruped" in refusal("retarget", clip, "--to", save(files / "dog.glb"))


def test_a_style_is_a_clip_a_file_or_a_preset(files):
    hero, preset = files / "hero.glb", files / "own.json"
    as_imported = "Walk" if bpy.app.version >= (4, 4) else "Walk_Hero"
    assert report("walk", hero, "--style", "Walk", "--save-style", preset)["gaits"] == [as_imported]
    marked = report("walk", hero, "--style", preset, "--mark", f"at=0.5,style={files / 'clips' / 'a.bvh'}")
    assert marked["gaits"] == ["Hero own", "Hero a"] and len(gltf_clips(files / "hero_walk.glb")) == 3
    assert "--style one of" in refusal("walk", hero, "--style", "Limp")


def test_overwrite_adds_the_clip_to_the_character_and_leaves_the_source(files):
    clip = files / "clips" / "b.fbx"
    before = clip.read_bytes()
    report("retarget", clip, "--to", files / "hero.blend", "--overwrite", "--name", "Taken")
    assert clip.read_bytes() == before and load(files / "hero.blend").animation_data.action.name == "Taken"


def test_a_new_name_and_a_new_frame_rate_are_reported(files):
    reset(), walking_biped(name="Hero")
    made = report("retarget", files / "clips" / "a.bvh", "--to", save(files / "hero.fbx"), "--name", "Taken")
    assert made["summary"].startswith("Retargeted 'a' into 'Taken'") and "from 30 to 60 fps" in made["warnings"][0]
