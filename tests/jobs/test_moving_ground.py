"""Walk, Plant, Check Feet and holds on ground that moves."""

import bpy
import numpy as np
import pytest
from feet import Played, box, collect, walker
from kit import animate, dist, empty

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped, crawler, quadruped


def driven(ob, **expressions):
    for name, expression in expressions.items():
        ob.driver_add(name[:-2], int(name[-1])).driver.expression = expression
    return ob


def boat(roll=0.12):
    return driven(empty((0, 0, 0), "Boat"), location_0="frame / 24", rotation_euler_1=f"{roll} * cos(frame / 20)")


def deck():
    return grounds.strip([(3, 0), (-9, 0)], 6)


def seen_from(ob, rig):
    """The rig as it plays, in the space of that object."""
    played = Played(rig)
    back = np.linalg.inv([bpy.context.scene.frame_set(int(f)) or np.array(ob.matrix_world) for f in played.frames])
    played.poses = {bone: back @ pose for bone, pose in played.poses.items()}
    return played


def flat_clip(make=biped):
    """A walk that is like any imported clip."""
    rig = walker(make, 4, travel="HIPS")
    api.add_mark(rig, at=0)
    rig.surefoot.walk.marks[0].wait = 0.5
    api.walk(rig)
    rig.animation_data.action.surefoot.made_by = ""
    rig.surefoot.walk.path = None
    rig.surefoot.legs.clear()
    return rig


def lean(rig):
    played = Played(rig)
    up = played.track("neck") - (played.track("thigh.L") + played.track("thigh.R")) / 2
    return np.abs(np.arctan2(up[:, 0], up[:, 2]))


@pytest.mark.every_blender
@pytest.mark.parametrize("aboard", ["rig path deck", "path deck", "rig deck", "rig path", "rig"])
@pytest.mark.thorough(keep=1)
def test_a_walk_goes_along_with_a_boat_and_keeps_its_balance(aboard):
    ship, rig = boat(), walker(biped, 5)
    parts = {"rig": rig, "path": rig.surefoot.walk.path, "deck": deck()}
    for name in aboard.split():
        parts[name].parent = ship
    rig.surefoot.walk.ground = parts["deck"] if "deck" in aboard else None
    if "path" not in aboard:  # it is drawn on the deck as that now lies
        bpy.context.view_layer.update()
        parts["path"].matrix_world = ship.matrix_world
    assert not api.walk(rig).warnings
    played = seen_from(ship, rig)
    played.assert_planted(0.92)
    assert dist(played.track("hips")[-1] * (1, 1, 0), (0, -5, 0)) < 0.2 and lean(rig).max() < 0.085
    checked = api.check_feet(rig)
    assert checked.footing.worst_slide < 1e-3 and not checked.warnings


def test_a_second_walk_is_the_same_whatever_the_boats_tilt_and_footprints_ride_it(scene):
    ship, rig = boat(), walker(biped, 4, ground=deck(), show_footprints=True)
    rig.parent = rig.surefoot.walk.path.parent = rig.surefoot.walk.ground.parent = ship
    api.walk(rig)
    first = Played(rig)
    scene.frame_set(60)
    marker = bpy.data.objects["Footprint thigh.L 2"]
    assert np.abs((ship.matrix_world.inverted() @ marker.matrix_world.translation).xz).max() < 0.12
    assert not api.walk(rig).warnings and np.allclose(Played(rig).track("head"), first.track("head"), atol=2e-3)


@pytest.mark.parametrize("make", [biped, quadruped])
@pytest.mark.parametrize("aboard", ["rig", "rig deck", "deck"])
@pytest.mark.thorough(keep=2)
def test_a_clip_is_planted_on_a_boat(make, aboard):
    ship, rig = boat(), flat_clip(make)
    ship.animation_data.drivers[1].driver.expression = "0.12 * sin((frame - 1) / 20)"
    rig.parent = ship if "rig" in aboard else None
    if "deck" in aboard:
        rig.surefoot.plant.ground = deck()
        rig.surefoot.plant.ground.parent = ship
    for _ in range(2):
        report = api.plant(rig)
    played = seen_from(ship, rig)
    played.assert_planted(0.9)
    assert not report.warnings and np.abs(played.track("hips")[:, 0]).max() < 0.2
    assert make is not biped or lean(rig).max() < 0.08
    assert api.check_feet(rig).footing.worst_slide < 0.01


def test_a_parent_that_carries_a_cycle_along_is_no_boat(scene):
    rig = walker(biped, 0, cycle="IN_PLACE")
    report = api.walk(rig)
    rig.animation_data.action.surefoot.pop("belt")
    rig.parent = driven(empty((0, 0, 0)), location_1=f"-frame * {1.05 * report.speed / scene.render.fps}")
    api.plant(rig)
    Played(rig).assert_planted(0.92)


@pytest.mark.parametrize("job", ["walk", "plant"])
def test_a_floor_that_heaves_for_a_moment_is_ridden(job):
    rig, ground = walker(biped, 4) if job == "walk" else flat_clip(), deck()
    animate(ground, "location", (33, 41, 49), [(0, 0, 0), (0, 0, 0.12), (0, 0, 0)])
    getattr(rig.surefoot, job).ground = ground
    assert not getattr(api, job)(rig).unreached
    seen_from(ground, rig).assert_planted(0.92)


def test_a_lift_takes_a_waiting_walker_to_another_floor():
    lift = box((0, -4, -0.1), (2, 2, 0.2))
    animate(lift, "location", (120, 190), [(0, -4, -0.1), (0, -4, 3.9)])
    floors = [grounds.strip([(3, 0), (-3, 0)]), grounds.strip([(-5, 0), (-12, 0)]), grounds.strip([(-5, 4), (-12, 4)])]
    rig = walker(biped, 8, ground_collection=collect(lift, *floors))
    api.add_mark(rig)
    rig.surefoot.walk.marks[0].wait = 5
    report = api.walk(rig)
    assert not report.warnings and not report.jumps and report.worst_slide < 1e-3
    assert Played(rig).track("hips")[-1, 2] == pytest.approx(4.95, abs=0.03)
    assert not api.check_feet(rig).warnings


@pytest.mark.parametrize("make", [biped, crawler])
def test_a_path_across_a_turntable_is_kept_to(make):
    table = driven(box((0, -2, -0.1), (9, 9, 0.2)), rotation_euler_2="frame / 150")
    bpy.ops.object.transform_apply(location=False, rotation=False)
    rig = walker(make, 4, ground=table)
    assert not api.walk(rig).warnings
    assert seen_from(table, rig).slide < 1e-3
    way = Played(rig).track("root")
    assert np.abs(way[: (way[:, 1] < -3.9).argmax(), 0]).max() < 0.1 and dist(way[-1], (0, -4, 0)) < 1.5


def test_feet_stay_on_a_ground_that_deforms(scene):
    back = grounds.landscape(lambda x, y: 0 * x, np.linspace(-2, 2, 9), np.linspace(-6, 2, 33))
    wave = back.modifiers.new("Wave", "WAVE")
    wave.height, wave.width, wave.narrowness, wave.speed, wave.use_x = 0.25, 4, 0.5, 0.06, False
    rig = walker(biped, 4, ground=back)
    report, played = api.walk(rig), Played(rig)
    assert not report.warnings and report.worst_slide < 0.01
    gaps, levels = [], []
    for contact in (contact for leg in rig.surefoot.legs for contact in played.contacts(leg)):
        for frame in range(contact.frame_start, contact.frame_end + 1, 3):
            scene.frame_set(frame)
            point = played.track(contact.bone, contact.point)[frame - 1]
            levels.append(back.closest_point_on_mesh(point)[1].z)
            gaps.append(point[2] - levels[-1])
    assert np.abs(gaps).max() < 0.006 and np.ptp(levels) > 0.15


@pytest.mark.parametrize("aboard", ["rig", "deck"])
def test_a_hold_with_no_object_rides_the_deck(aboard):
    ship, rig = boat(0.05), biped()
    rig.parent = ship
    if aboard == "deck":  # too slow to be told from a parent that only carries the rig past what it holds on to
        ship.animation_data.drivers[0].driver.expression = "frame / 200"
        rig.surefoot.plant.ground = deck()
        rig.surefoot.plant.ground.parent = ship
    animate(rig.pose.bones["hips"], "location", (1, 40), [(0, 0, 0), (0.1, -0.15, 0)])
    api.add_hold(rig, bones=["foot.L"], frame_start=1, frame_end=40)
    assert not api.bake_holds(rig).warnings
    played = seen_from(ship, rig)
    assert np.ptp(played.track("foot.L")[(played.frames >= 1) & (played.frames <= 40)], axis=0).max() < 1e-3


def test_a_drive_on_a_boat_stays_aboard():
    ship, rig = boat(), walker(biped, 0, ground=deck())
    rig.parent = rig.surefoot.walk.ground.parent = ship
    assert not api.drive(rig, moves=[(3, 1, 0)]).warnings
    played = seen_from(ship, rig)
    played.assert_planted(0.92)
    assert played.track("hips")[-1, 1] < -3


@pytest.mark.parametrize("way", [(0, 0, 2), (2, 0, 0)])
def test_a_walker_that_has_arrived_rides_on_to_the_end_of_the_scene(scene, way):
    animate(lift := deck(), "location", (150, 230), [(0, 0, 0), way])
    rig, scene.frame_end = walker(biped, 3, ground=lift), 250
    assert api.walk(rig).frame_end == scene.frame_end == 250
    played = seen_from(lift, rig)
    played.assert_planted(0.92)
    assert dist(played.track("hips")[-1], played.track("hips")[140]) < 0.1


@pytest.mark.parametrize("is_aboard", [True, False])
def test_a_shot_on_a_boat_stays_aboard_or_says_that_it_will_not(is_aboard):
    ship, rig = boat(), walker(biped, 3, ground=deck(), use_timing=True, frame_leave=20)
    rig.surefoot.walk.path.parent = rig.surefoot.walk.ground.parent = ship
    rig.parent = ship if is_aboard else None
    assert [notice.code for notice in api.walk(rig).warnings] == ["ground_moves"] * (not is_aboard)
    seen_from(ship, rig).assert_planted(0.92)
