"""Reducing the keys of walks and plants, judged on the poses that Blender plays."""

from contextlib import contextmanager

import numpy as np
import pytest
from clips import clip
from feet import Played, action_frames, rigify, walker
from kit import animate, curve, dist, keys, mixamo, play

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped, crawler, quadruped
from surefoot.jobs.creature import creature_of
from surefoot.jobs.feet.reducing import reducing
from surefoot.jobs.parts.subject import Subject
from surefoot.progress import run
from surefoot.rig.keys import keytable
from surefoot.rig.scene import versions
from surefoot.rig.settings.contacts import stored_contacts


@contextmanager
def work_on(rig, distance, frames=None, **options):
    contacts = [stored_contacts(leg, rig.animation_data.action) for leg in rig.surefoot.legs]
    with creature_of(rig) as (scene, creature, _), Subject.of(scene, rig, creature) as subject:
        yield reducing(subject, action_frames(rig) if frames is None else frames, contacts, distance, **options)


def reduce(rig, distance=0.005, **options):
    with work_on(rig, distance, **options) as work:
        run(work)


def key_count(rig):
    return sum(len(own.keyframe_points) for own in versions.active_curves(rig))


def ends(rig, frames):
    """(2, frames, bones, 3): the heads and the tails of the deforming bones."""
    bones = [bone.bone for bone in rig.pose.bones]
    poses, lengths = play(rig, frames), np.array([bone.length for bone in bones])[:, None]
    both = np.array([poses[..., :3, 3], poses[..., :3, 3] + poses[..., :3, 1] * lengths])
    return both[:, :, [bone.use_deform for bone in bones]]


def assert_reduces(rig, share, distance=0.005):
    frames, count = action_frames(rig), key_count(rig)
    before, held = ends(rig, frames), Played(rig).held()
    reduce(rig, distance)
    assert 0.2 * distance < dist(ends(rig, frames), before).max() <= distance
    assert max(dist(*pair).max() for pair in zip(Played(rig).held(), held, strict=True)) <= distance / 2
    assert key_count(rig) < share * count


def walked(make=biped, length=4, **settings):
    rig = walker(make, length, **settings)
    api.walk(rig)
    return rig


@pytest.mark.parametrize(
    ("make", "travel", "share"),
    [
        (biped, "HIPS", 0.33),
        (biped, "OBJECT", 0.33),
        (mixamo, "OBJECT", 0.4),
        (mixamo, "HIPS", 0.4),
        (quadruped, "OBJECT", 0.55),
        (crawler, "HIPS", 0.6),
    ],
)
@pytest.mark.thorough(keep=2)
def test_every_joint_stays_within_the_distance(make, travel, share):
    assert_reduces(walked(make, travel=travel, path=grounds.winding(5)), share)


@pytest.mark.parametrize("mode", ["ZXY", "AXIS_ANGLE"])
def test_any_rotation_mode_is_reduced(mode):
    rig = walker(biped, 4)
    for owner in (rig, *rig.pose.bones):
        owner.rotation_mode = mode
    api.walk(rig)
    assert_reduces(rig, 0.45)


def test_a_longer_distance_leaves_fewer_keys():
    counts = []
    for distance in (0.001, 0.005, 0.03):
        assert_reduces(rig := walked(), 0.6, distance)
        counts.append(key_count(rig))
    assert counts[0] > 1.3 * counts[1] > 1.3**2 * counts[2]


def test_a_planted_clip_is_reduced():
    rig, _ = clip()
    rig.surefoot.plant.ground = grounds.stairs()
    api.plant(rig)
    assert_reduces(rig, 0.4)


@pytest.mark.every_blender
def test_keys_are_bezier_and_typed_by_their_part_in_the_step():
    reduce(rig := walked())
    leg = rig.surefoot.legs[0]
    points = curve(rig, f'pose.bones["{leg.root}"].rotation_quaternion', 1).keyframe_points
    assert {(key.interpolation, key.handle_left_type, key.handle_right_type) for key in points} == {
        ("BEZIER", "ALIGNED", "ALIGNED")
    }
    typed, frames = {round(key.co.x): key.type for key in points}, action_frames(rig)
    down = {at for own in Played(rig).contacts(leg) for at in range(own.frame_start, own.frame_end + 1)}
    turning = {at for at in down if not {at - 1, at + 1} <= down} | {frames[0], frames[-1]}
    assert len(turning) > 6 and {at for at, kind in typed.items() if kind == "KEYFRAME"} == turning
    passing = {at for at, kind in typed.items() if kind == "BREAKDOWN"}
    assert len(passing) == len(turning) // 2 - 1 and passing.isdisjoint(down)
    assert typed[round(min(points, key=lambda key: key.co.y).co.x)] != "GENERATED"
    assert {"EXTREME", "GENERATED"} <= set(typed.values())


@pytest.mark.every_blender
def test_a_cycle_stays_seamless():
    rig = walked(length=0, cycle="ROOT_MOTION")
    first, last = action_frames(rig)[[0, -1]]
    later = np.arange(last, 2 * last)
    before = ends(rig, later)
    assert_reduces(rig, 0.5)
    assert dist(ends(rig, later), before).max() < 0.0051
    for own in versions.active_curves(rig):
        start, end = own.keyframe_points[0], own.keyframe_points[-1]
        if start != end:
            leaves, arrives = start.handle_right - start.co, end.co - end.handle_left
            assert (start.co.x, end.co.x) == (first, last)
            assert leaves.y / leaves.x == pytest.approx(arrives.y / arrives.x, abs=1e-5)


@pytest.mark.every_blender
@pytest.mark.parametrize("interpolation", [keytable.LINEAR, keytable.BEZIER])
def test_the_curve_outside_the_span_plays_the_same(interpolation):
    rig = walked()
    for own in versions.active_curves(rig):
        table = keytable.read_keys(own)
        table[:, 2] = interpolation
        keytable.write_keys(own, table[(table[:, 0] > 29) | (table[:, 0] % 6 == 1)])
        own.update()
    outside, count = np.r_[-5:31.1:0.25, 79:120:0.25], key_count(rig)

    def played():
        return np.array([[own.evaluate(at) for at in outside] for own in versions.active_curves(rig)])

    before, joints = played(), ends(rig, np.arange(30, 81))
    reduce(rig, span=(30, 80))
    assert np.abs(played() - before).max() < 1e-5 and key_count(rig) < 0.75 * count
    assert dist(ends(rig, np.arange(30, 81)), joints).max() <= 0.005


@pytest.mark.parametrize("interpolation", [keytable.LINEAR, keytable.BEZIER])
def test_a_curve_that_runs_on_straight_still_does(interpolation):
    rig = walked()
    table = keytable.read_keys(own := curve(rig, "location", 1))
    table[:, 1], table[:, 2], own.extrapolation = table[:, 1] + 0.01 * table[:, 0], interpolation, "LINEAR"
    keytable.write_keys(own, table)
    own.update()
    before = [own.evaluate(at) for at in (-20, len(table) + 20)]
    reduce(rig)
    assert len(own.keyframe_points) < len(table) / 2
    assert [own.evaluate(at) for at in (-20, len(table) + 20)] == pytest.approx(before, abs=2e-3)


def test_sparse_curves_locked_ones_and_custom_properties_are_left():
    rig = walked()
    animate(rig.pose.bones["head"], "scale", (1, 2, 30, 60), [(1, 1, size) for size in (1, 1.001, 1.002, 1)])
    for frame in action_frames(rig).tolist():
        rig["mood"] = frame / 100
        rig.keyframe_insert('["mood"]', frame=frame)
    curve(rig, 'pose.bones["chest"].rotation_quaternion').group.lock = True
    before = keys(rig)
    reduce(rig)
    same = {path for (path, index), table in keys(rig).items() if table == before[path, index] and len(table) > 1}
    assert same == {'["mood"]', 'pose.bones["head"].scale', 'pose.bones["chest"].rotation_quaternion'}


def test_ends_between_frames_keep_their_keys():
    rig = walked()
    frames = action_frames(rig).astype(float)
    frames[[0, -1]] += 0.4, -0.3
    for own in versions.active_curves(rig):
        if len(own.keyframe_points) > 1:
            own.keyframe_points[0].co.x, own.keyframe_points[-1].co.x = frames[[0, -1]]
    before = ends(rig, frames)
    reduce(rig, frames=frames)
    assert dist(ends(rig, frames), before).max() <= 0.005
    assert curve(rig, "location", 1).range()[:] == pytest.approx(frames[[0, -1]])
    assert len(curve(rig, "location", 1).keyframe_points) < len(frames) / 3


def test_giving_up_puts_the_keys_back():
    before = keys(rig := walked())
    with work_on(rig, 0.005) as work:
        while next(work) < 0.35:
            pass
        assert keys(rig) != before
        work.close()
    assert keys(rig) == before


def test_a_control_rig_is_measured_on_its_joints_and_a_planted_foot_is_flat(tmp_path):
    rig = walked(lambda: rigify("basic_human", tmp_path), 3, travel="HIPS")
    assert_reduces(rig, 0.3)
    for leg in rig.surefoot.legs:
        owns = [own for own in versions.active_curves(rig) if f'"{leg.control}"' in own.data_path]
        frames = np.arange(*action_frames(rig)[[0, -1]], 0.5)
        is_flat = ~np.diff([[own.evaluate(at) for at in frames] for own in owns]).any(0)
        contacts = Played(rig, [1]).contacts(leg)
        is_down = np.array([any(own.frame_start <= at < own.frame_end for own in contacts) for at in frames[:-1]])
        assert is_flat[is_down].mean() > 0.6
