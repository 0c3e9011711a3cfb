"""Walks over holes, steps, slopes and untidy ground."""

import bpy
import numpy as np
import pytest
from feet import Played, box, collect, height_above, walker
from kit import degrees_apart, link, play

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.building import mesh
from surefoot.examples.creatures import biped, crawler, quadruped


@pytest.mark.every_blender
def test_feet_stand_on_displaced_scaled_and_flipped_ground_and_on_instances():
    plain = grounds.landscape(lambda x, y: 0 * x, np.linspace(-3, 3, 60), np.linspace(-3, 3, 60))
    plain.data.flip_normals()
    plain.scale, plain.rotation_euler = (3, 2, 1), (0.05, 0, 0.4)
    displace = plain.modifiers.new("Displace", "DISPLACE")
    displace.texture, displace.strength = bpy.data.textures.new("Clouds", "CLOUDS"), 0.25
    displace.texture.noise_scale, displace.texture.noise_depth = 1, 0
    slab, rocks = box((0, -3, -0.5), (3, 1.5, 1)), link("Rocks")
    rocks.instance_type, rocks.instance_collection, rocks.location.z = "COLLECTION", collect(slab), -0.09
    rig = walker(quadruped, 5.5)
    rig.surefoot.walk.ground_collection = collect(plain, rocks, *rig.children)
    api.walk(rig)
    slab.location.z -= 0.09
    Played(rig).assert_planted(0.55, height_above(plain, slab))


def test_a_hole_is_stepped_over_an_overhang_gone_under_and_a_step_cleared():
    floors = [box((0, 0, -0.5), (4, 4, 1)), box((0, -4.2, -0.5), (4, 3.8, 1)), box((0, -8, -0.41), (4, 4, 1.18))]
    rig = walker(biped, 8, ground_collection=collect(*floors, box((0, -4, 2.1), (4, 1, 0.2))))
    assert not api.walk(rig).warnings
    height, played = height_above(*floors), Played(rig)
    played.assert_planted(0.9, height)
    between = Played(rig, played.frames + 0.5)
    for side in "LR":
        assert np.nanmin(height(between.track(f"toe.{side}", (0, 0.08, 0)))) > 0


def test_a_hole_too_wide_is_named_by_frame():
    rig = walker(biped, 8, ground_collection=collect(box((0, 0, -0.5), (4, 4, 1)), box((0, -7, -0.5), (4, 4, 1))))
    barred, missing, *_ = api.walk(rig).warnings
    assert barred.code == "way_barred" and "no ground to step on for 'Biped' on frames" in missing


def test_bipeds_lean_into_a_slope_and_others_tilt_with_it():
    slope = mesh("Slope", [(-5, 5, -1.5), (5, 5, -1.5), (5, -10, 3), (-5, -10, 3)], [(0, 1, 2, 3)], (1, 1, 1))
    for make, bone, tilt in ((biped, "hips", 6), (quadruped, "hips", 16.7), (crawler, "body", 16.7)):
        rig = walker(make, 4, ground=slope)
        rest = play(rig, [1])[0, rig.pose.bones.find(bone)]
        api.walk(rig)
        assert np.median(degrees_apart(Played(rig).poses[bone], rest)) == pytest.approx(tilt, abs=4)
