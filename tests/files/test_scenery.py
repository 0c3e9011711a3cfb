"""Grounds and paths that come from files of their own."""

import bpy
import pytest
from command import joints, load, report, reset, save
from kit import animate, empty

from surefoot.examples import creatures, grounds


def slab(height, size=20, **where):
    bpy.ops.mesh.primitive_cube_add(size=size, **({"location": (0, 0, height - size / 2)} | where))
    return bpy.context.object


def cut_by_a_hidden_box():
    rock, cutter = slab(0.6), slab(8.3, 8)
    rock.modifiers.new("Cut", "BOOLEAN").object = cutter
    cutter.hide_set(True)


def on_a_hidden_parent():
    slab(0).parent = parent = empty((0, 0, 0.3))
    parent.hide_set(True)


def beside_a_spare_scene():
    bpy.context.scene.name = "A Scratch"
    slab(0)
    bpy.context.window.scene = bpy.data.scenes.new("Level")
    slab(0.3)


def in_centimetres():
    bpy.context.scene.unit_settings.scale_length = 0.01
    slab(30, 2000)


def instanced_in_centimetres():
    in_centimetres()
    rock, parts = bpy.context.object, bpy.data.collections.new("Parts")
    rock.users_collection[0].objects.unlink(rock)
    parts.objects.link(rock)
    bpy.context.scene.collection.children.link(parts)
    bpy.context.view_layer.layer_collection.children["Parts"].exclude = True
    instance = empty((0, 0, 0))
    instance.instance_type, instance.instance_collection = "COLLECTION", parts


def with_a_far_windmill():
    slab(0.3)
    animate(slab(0, 1), "location", (1, 50), [(7, 7, 0), (7, 7, 3)])


@pytest.fixture
def hero(tmp_path):
    creatures.biped()
    path = save(tmp_path / "hero.blend")
    reset()
    return path


@pytest.mark.parametrize(
    "build",
    [
        cut_by_a_hidden_box,
        on_a_hidden_parent,
        beside_a_spare_scene,
        in_centimetres,
        instanced_in_centimetres,
        with_a_far_windmill,
    ],
)
@pytest.mark.thorough(keep=2)
def test_an_untidy_ground_is_stood_on_and_saved_as_it_shows(build, hero, tmp_path):
    build()
    report("walk", hero, "--distance", 2, "--ground", save(tmp_path / "level.blend"), "--overwrite")
    report("check", hero, "--ground", "level", "--max-penetration", "1%", "--max-float", "1%")
    assert joints(load(hero))["toe.L"][:, 2].min() == pytest.approx(0.33, abs=0.03)


def test_ground_from_a_file_keeps_its_motion(hero, tmp_path):
    animate(slab(0), "location", (1, 50), [(0, 0, -10), (0, 0, -9)])
    report("walk", hero, "--distance", 2, "--ground", save(tmp_path / "level.blend"), "--overwrite")
    heights = joints(load(hero))["hips"][:, 2]
    assert heights[-1] - heights[0] == pytest.approx(1, abs=0.05)


def test_a_path_keeps_its_parent(hero, tmp_path):
    grounds.path([(0, 0, 0), (0, -2, 0)]).parent = empty((2, 0, 0))
    report("walk", hero, "--path", save(tmp_path / "way.blend"), "--overwrite")
    report("walk", hero, "--overwrite")
    assert joints(load(hero))["hips"][:, 0] == pytest.approx(2, abs=0.1)


def test_an_earlier_runs_ground_and_path_are_no_part_of_the_model(hero, tmp_path):
    slab(0.3)
    report("walk", hero, "--distance", 2, "--ground", save(tmp_path / "level.blend"), "--overwrite")
    report("walk", hero, "-o", tmp_path / "out.glb")
    load(tmp_path / "out.glb")
    assert sorted(bpy.data.objects.keys()) == ["Biped", "Biped Skin"]
