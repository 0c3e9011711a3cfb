"""The live preview shows what Walk would bake, and leaves nothing behind."""

from functools import partial

import bpy
import numpy as np
import pytest
from feet import Played, rigify, walker
from kit import dist, go, reopen, state

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped, quadruped
from surefoot.jobs.editing import live_preview
from surefoot.rig.overlays.draft import draft_of, drop_draft, drop_drafts


def shown(rig):
    bpy.context.view_layer.update()
    return np.array([rig.matrix_world @ bone.head for bone in rig.pose.bones])


def baked(rig, frame):
    api.walk(rig)
    return np.array([poses[0, :3, 3] for poses in Played(rig, [frame]).poses.values()])


def look():
    live_preview.look(bpy.context.scene)


@pytest.fixture(autouse=True)
def _no_handlers_left():
    yield
    live_preview.detach()


@pytest.mark.parametrize("make", [biped, quadruped])
@pytest.mark.parametrize(
    "settings", [{}, {"travel": "HIPS"}, {"cycle": "IN_PLACE"}, {"use_timing": True, "frame_arrive": 160}]
)
@pytest.mark.thorough(keep=2)
def test_the_preview_is_the_pose_that_is_then_baked(make, settings):
    rig = walker(make, ground=grounds.rough(40), show_footprints=True, **settings)
    api.detect_legs(rig)
    go(70)
    before = state(rig)
    api.preview_walk(rig)
    pose, prints = shown(rig), [own[:, :4].mean(1) for own in draft_of(rig).outlines]
    drop_draft(rig)
    assert state(rig) == before
    near = 0.1 if "use_timing" in settings else 0.01  # a shot is baked from where the creature stands
    assert dist(pose, baked(rig, 70)).max() < near
    markers = [entry.marker.location for entry in rig.surefoot.walk.footprints]
    assert len(prints) == len(markers) and all(
        dist(np.array(prints), np.array(own)).min() < 3 * near for own in markers
    )


def test_a_control_rig_is_previewed_and_keeps_its_switches(tmp_path):
    rig = walker(partial(rigify, "basic_human", tmp_path), 4)
    rig.pose.bones["thigh_parent.L"]["IK_FK"] = 1.0
    go(50)
    api.preview_walk(rig)
    pose, deforming = shown(rig), [bone.bone.use_deform for bone in rig.pose.bones]
    drop_draft(rig)
    assert rig.pose.bones["thigh_parent.L"]["IK_FK"] == 1 and not bpy.data.actions
    assert dist(pose, baked(rig, 50))[deforming].max() < 0.01


def test_it_follows_the_path_the_sliders_and_the_frame_until_it_is_turned_off():
    rig = walker(biped, use_preview=True)
    walk, hips = rig.surefoot.walk, rig.pose.bones.find("hips")
    go(60)
    at_rest = shown(rig)
    look()
    first = shown(rig)[hips]
    assert first[1] < -1 and "steps on frames" in live_preview.status(rig)
    walk.path.location.x = 2
    look()
    assert shown(rig)[hips] - first == pytest.approx([2, 0, 0], abs=1e-3)
    walk.straight_legs = 0.3
    look()
    assert shown(rig)[hips, 2] < first[2] - 0.03
    go(61)
    look()
    go(90)  # it was drafted ahead
    assert shown(rig)[hips, 1] < first[1] - 1
    walk.path = None
    look()
    assert "nowhere to walk" in live_preview.status(rig) and np.allclose(shown(rig), at_rest)
    walk.path = grounds.path([(0, 0, 0), (5, 0, 0)])
    look()
    walk.use_preview = False
    look()
    assert np.allclose(shown(rig), at_rest) and not bpy.data.actions and not bpy.app.handlers.frame_change_post


def test_it_is_not_saved_and_gives_way_to_a_bake(tmp_path):
    rig = walker(biped, use_preview=True)
    go(60)
    at_rest = shown(rig)
    look()
    reopen(tmp_path)
    rig = bpy.data.objects["Biped"]
    assert np.allclose(shown(rig), at_rest)
    look()
    assert draft_of(rig)
    api.walk(rig)
    look()
    look()
    assert not draft_of(rig) and not live_preview.status(rig)


def test_a_scripts_preview_is_not_saved_and_leaves_what_was_posed_since(tmp_path):
    rig = walker(biped)
    go(60)
    api.preview_walk(rig)
    rig.location, rig.pose.bones["head"].rotation_quaternion = (3, 3, 0), (0, 1, 0, 0)
    reopen(tmp_path)
    rig = bpy.data.objects["Biped"]
    assert rig.location[:] == (3, 3, 0) and drop_drafts not in bpy.app.handlers.save_pre
    assert [bone.name for bone in rig.pose.bones if bone.rotation_quaternion.w != 1] == ["head"]
