"""Marks on a path, edited steps, and crowds."""

import bpy
import numpy as np
import pytest
from feet import Played, walker
from kit import dist, empty, refused, state

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.building import make_active
from surefoot.examples.creatures import biped, quadruped
from surefoot.jobs.feet.walk import walking_crowd
from surefoot.rig.ground import reading


def mark(rig, at, **settings):
    api.add_mark(rig, at=at)
    for name, value in settings.items():
        setattr(rig.surefoot.walk.marks[-1], name, value)


def heading(played, bone):
    """Degrees to the left of -Y."""
    left = played.poses[bone][:, :3, :3] @ np.linalg.inv(played.poses[bone][0, :3, :3])[:, 0]
    return np.degrees(np.arctan2(left[:, 1], left[:, 0]))


def lands(report):
    return [(footfall.leg, footfall.frame_start) for footfall in report.footing.footfalls if footfall.lands]


@pytest.mark.every_blender
def test_marks_wait_and_change_speed_in_the_order_of_the_path(scene):
    rig, fps = walker(biped, 20), scene.render.fps
    mark(rig, 0.5, speed=3.5)
    mark(rig, 0.25, wait=3)
    report, played = api.walk(rig), Played(rig)
    played.assert_planted(0.92)
    along = -played.track("root")[:, 1]
    speed = np.gradient(along) * fps
    assert (np.abs(along - 5) < 1e-4).sum() == pytest.approx(3 * fps, abs=5) and not report.warnings
    assert speed[along < 9.9].max() < 1.6 and speed.max() == pytest.approx(3.5, rel=0.02)
    assert report.gaits == ("WALK", "RUN")


def test_a_mark_changes_the_gait_at_its_own_speed():
    rig = walker(quadruped, 14, gait="WALK")
    mark(rig, 0.2, gait="GALLOP")
    mark(rig, 0.8, gait="PACE")
    report = api.walk(rig)
    Played(rig).assert_planted(0.59)
    assert report.gaits == ("WALK", "GALLOP", "PACE") and report.speed > 3 and not report.warnings


def test_a_mark_changes_the_preset():
    rig = walker(biped, 9)
    mark(rig, 0.5, preset="SNEAK")
    assert not api.walk(rig).warnings
    played = Played(rig)
    played.assert_planted(0.92)
    head, along = played.track("head"), -played.track("root")[:, 1]
    assert head[(along > 6) & (along < 8), 2].mean() < head[(along > 1) & (along < 3), 2].mean() - 0.07
    assert (along > 4.5).sum() > 1.7 * (along < 4.5).sum() and rig.surefoot.walk.stoop == 0


def test_a_waiting_walker_turns_to_face_an_object_and_a_passing_one_looks_at_it():
    rig = walker(biped, 10)
    mark(rig, 0.3, wait=2, face=empty((4, -3, 1.6)))
    mark(rig, 0.5, face=empty((-2, -9, 1.6)))
    mark(rig, 1, face=empty((0.1, 5, 1.6)))
    assert not api.walk(rig).warnings
    played = Played(rig)
    played.assert_planted(0.92)
    along, hips, head = -played.track("root")[:, 1], heading(played, "hips"), heading(played, "head")
    assert np.percentile(hips[np.abs(along - 3) < 1e-3], 80) == pytest.approx(90, abs=8)
    passing = np.abs(along - 7).argmin()
    assert abs(hips[passing]) < 12 and head[passing] == pytest.approx(-45, abs=10) and abs(hips[-1]) > 170


def test_a_timed_shot_has_its_waits_within_it():
    rig = walker(biped, 5, use_timing=True, frame_leave=10, frame_arrive=190)
    mark(rig, 0.5, wait=2)
    api.walk(rig)
    along = -Played(rig, [10, 100, 180, 190]).track("root")[:, 1]
    assert along[[0, 1, 3]] == pytest.approx([0, 2.5, 5], abs=2e-3) and along[2] < 4.99
    rig.surefoot.walk.marks[0].wait = 9
    refused(rig, "no time to walk", api.walk)


def test_marks_that_cannot_be_followed_are_named():
    rig = walker(biped)
    mark(rig, 0.5, gait="TROT")
    refused(rig, "cannot trot", api.walk)
    rig.surefoot.walk.marks[0].gait, rig.surefoot.walk.marks[0].wait = "KEEP", 1e7
    refused(rig, "too many", api.walk)
    refused(rig, "share from 0 to 1", lambda rig: api.add_mark(rig, at=2))
    rig.surefoot.walk.leader = empty((0, 0, 0))
    assert any("Marks need a path" in warning for warning in api.walk(rig).warnings)


def test_marks_are_added_between_others_dragged_and_removed():
    rig = walker(biped, 8)
    for _ in range(2):
        bpy.ops.surefoot.add_mark()
    marks = rig.surefoot.walk.marks
    assert [own.at for own in marks] == [0.5, 0.25] and len(set(marks.keys())) == 2
    api.drag_mark(rig, to=(5, -6, 3), along=(1, 0, 0))
    api.remove_mark(rig, mark=0)
    assert [own.at for own in marks] == pytest.approx([0.75])


@pytest.mark.parametrize("make", [biped, quadruped])
@pytest.mark.thorough(keep=1)
def test_steps_are_added_and_removed_without_slide(make):
    rig = walker(make, 7, show_footprints=True)
    before, each = api.walk(rig), len(rig.surefoot.legs) // 2
    for job, change in ((api.add_footprint, 1), (api.remove_footprint, 0), (api.remove_footprint, -1)):
        report = job(rig, footprint="thigh.L 3")
        Played(rig).assert_planted(0.6)
        assert report.steps == before.steps + each * change and not report.warnings
        assert lands(report)[:2] == lands(before)[:2]
    api.reset_footprints(rig)
    assert lands(api.walk(rig)) == lands(before)
    refused(rig, "No footprint", api.add_footprint)


def test_a_footprint_is_retimed_and_stays_where_it_is():
    rig = walker(biped, show_footprints=True)
    before, entry = lands(api.walk(rig)), rig.surefoot.walk.footprints["thigh.L 2"]
    frame, place = entry.frame, np.array(entry.marker.location)
    entry.frame += 2
    for _ in range(2):
        after = lands(api.walk(rig))
    Played(rig).assert_planted(0.92)
    assert set(before) - set(after) == {("thigh.L", frame)} and set(after) - set(before) == {("thigh.L", frame + 2)}
    assert dist(rig.surefoot.walk.footprints["thigh.L 2"].marker.location, place) < 1e-4


def test_a_moved_footprint_outlasts_a_step_added_before_it():
    rig = walker(biped, 9, show_footprints=True)
    api.walk(rig)
    marker = bpy.data.objects["Footprint thigh.L 6"]
    marker.location.y += 0.12
    place = np.array(marker.location)
    make_active(bpy.data.objects["Footprint thigh.L 2"])
    assert bpy.ops.surefoot.add_footprint() == {"FINISHED"}
    assert min(dist(own.marker.location, place) for own in rig.surefoot.walk.footprints if own.moved) < 1e-3


def crowd(count):
    ground, rigs = grounds.landscape(lambda x, y: 0.1 * np.sin(y), np.linspace(-3, 9, 9), np.linspace(-9, 3, 40)), []
    for at in range(count):
        rigs.append(walker(biped, 0, ground=ground, path=grounds.path([(at, 0, 0), (at, -6, 0)])))
    return rigs


def test_selected_armatures_walk_out_of_step_on_one_reading_of_the_ground(monkeypatch):
    readings, pieces = [], reading.Pieces
    monkeypatch.setattr(reading, "Pieces", lambda *given: readings.append(1) or pieces(*given))
    rigs, idle = crowd(4), biped("Idle")
    make_active(rigs[0])
    for rig in (*rigs, idle):
        rig.select_set(True)
    bpy.ops.surefoot.walk()
    assert len(readings) == 1 and idle.animation_data is None
    swings = []
    for at, played in enumerate(Played(rig, range(30, 100)) for rig in rigs):
        assert played.slide < 1e-3 and abs(played.track("hips")[-1, 0] - at) < 0.1
        swings.append(played.track("foot.L")[:, 1] - played.track("foot.R")[:, 1])
    assert np.triu(np.corrcoef(swings), 1).max() < 0.9


@pytest.mark.parametrize("fails", [True, False], ids=["refused", "given up"])
def test_a_crowd_is_baked_whole_or_not_at_all(fails):
    rigs = crowd(3)
    before = [state(rig) for rig in rigs]
    if fails:
        rigs[2].surefoot.walk.gait = "TROT"
        with pytest.raises(api.SurefootError, match=rigs[2].name):
            api.walk_crowd(rigs)
    else:
        work = walking_crowd(rigs)
        while next(work) < 0.8:
            pass
        work.close()
    assert [state(rig) for rig in rigs] == before and not bpy.data.actions


def test_one_of_a_crowd_keeps_its_timing_when_it_walks_again_alone():
    rigs = [walker(biped), walker(biped)]
    together = api.walk_crowd(rigs).walks
    assert lands(api.walk(rigs[1])) == lands(together[1]) != lands(together[0])


def test_a_duplicate_gets_footprints_of_its_own():
    rig = walker(biped, show_footprints=True)
    before, markers = (
        lands(api.walk(rig)),
        {entry.marker: entry.marker.location[:] for entry in rig.surefoot.walk.footprints},
    )
    copy = rig.copy()
    bpy.context.scene.collection.objects.link(copy)
    copy.name, copy.surefoot.walk.path = "A Copy", grounds.path([(2, 0, 0), (2, -6, 0)])
    copy.surefoot.walk.gait = "GALLOP"
    bpy.context.scene.frame_set(1)  # a copy takes its pose when it is first evaluated
    refused(copy, "cannot gallop", api.walk)
    assert [entry.marker for entry in copy.surefoot.walk.footprints] == list(markers)
    copy.surefoot.walk.gait = "AUTO"
    api.walk(copy)
    assert markers == {entry.marker: entry.marker.location[:] for entry in rig.surefoot.walk.footprints}
    assert all(entry.marker.location.x > 1.5 for entry in copy.surefoot.walk.footprints)
    again = api.walk(rig)
    assert lands(again) == before and not again.warnings


def test_a_footprint_that_cannot_land_so_late_is_named():
    rig = walker(biped, show_footprints=True)
    api.walk(rig)
    entry = rig.surefoot.walk.footprints[4]
    name, entry.frame = entry.name, entry.frame + 40
    assert any(f"Footprint '{name}' lands on frame" in warning for warning in api.walk(rig).warnings)


def test_a_shot_that_needs_more_than_a_sprint_is_warned_of():
    rig = walker(biped, 20, use_timing=True, frame_leave=1, frame_arrive=45)
    assert any("to be on time" in warning for warning in api.walk(rig).warnings)


def test_a_wait_that_is_no_number_is_refused():
    mark(rig := walker(biped), 0.5, wait=np.nan)
    refused(rig, "'Mark' of 'Biped' is not a number", api.walk)


@pytest.mark.parametrize("speed", [0.3, 0.6])
def test_a_slow_step_does_not_skim_the_ground(speed):
    assert not api.walk(walker(biped, 3, speed=speed)).footing.of_kind("SKATE")
