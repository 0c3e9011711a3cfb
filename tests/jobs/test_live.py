"""Live chains, which solve whenever the scene changes."""

import bpy
import numpy as np
import pytest
from kit import (
    animate,
    arm,
    chain,
    dist,
    empty,
    gaps,
    go,
    keys,
    mixamo,
    play,
    pose,
    refused,
    reopen,
    straight,
    tail,
    worst_gap,
)

from surefoot import api
from surefoot.jobs import live

pytestmark = pytest.mark.every_blender


def handlers():
    slots = (bpy.app.handlers.depsgraph_update_post, bpy.app.handlers.frame_change_post)
    return [handler for slot in slots for handler in slot if handler.__module__ == live.__name__]


def test_a_live_chain_follows_moves_and_frames_and_has_no_handler_when_off():
    rig, settings = arm()
    assert not handlers()
    rig.surefoot.use_live = True
    assert worst_gap(rig, settings) < 2e-4 and not keys(rig)
    settings.target = empty((0, 0, 0))
    settings.target.location = (1, 1, 0)
    assert dist(tail(rig), (1, 1, 0)) < 2e-4
    rig.surefoot.use_live = False
    settings.target.location = (-1, 1, 0)
    assert dist(tail(rig), (1, 1, 0)) < 2e-4 and not handlers()


@pytest.mark.parametrize("influence", [1, 0.5])
def test_a_live_chain_does_not_drift_or_depend_on_the_way_it_came(influence):
    rig = straight(1, 1, 1, 1)
    settings = chain(rig, (1, 2, 1), influence=influence)
    rig.surefoot.use_live = True
    first = pose(rig)
    for angle in np.linspace(0, 12, 30):
        settings.target.location = (2 * np.cos(angle), 1, 2 * np.sin(angle))
        pose(rig)
    settings.target.location = (1, 2, 1)
    for frame in range(10):
        go(frame)
        assert np.allclose(pose(rig), first, atol=1e-4)


def test_a_live_arm_follows_a_live_spine_in_the_same_update():
    rig = mixamo("")
    hand = chain(rig, (0.3, -0.4, 1.3), "LeftArm", "LeftHand", use_tail=False)
    neck = chain(rig, (0, 0, 1.5), "Spine", "Neck", use_tail=False)
    rig.surefoot.use_live = True
    pose(rig)
    neck.target.location = (0, -0.15, 1.42)
    assert max(gaps(rig, [hand, neck])) < 1e-4


def test_live_survives_undo_and_reopening(tmp_path):
    rig, _ = arm()
    rig.surefoot.use_live = True
    bpy.ops.ed.undo_push()
    rig.surefoot.use_live = False
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    for _ in range(2):
        rig = bpy.data.objects["Rig"]
        assert worst_gap(rig, rig.surefoot.chains[0]) < 2e-4
        reopen(tmp_path)
    assert len(handlers()) == 2


def test_a_live_chain_that_cannot_solve_says_why_and_a_drag_on_it_is_refused():
    rig, settings = arm()
    rig.surefoot.use_live = True
    pose(rig)
    refused(rig, "live chain", api.drag, bone="b1", use_tail=True)
    settings.target.parent, settings.target.parent_type, settings.target.parent_bone = rig, "BONE", "b1"
    before = pose(rig)
    assert "in a loop" in live.fault(rig)
    go(1)
    assert np.allclose(pose(rig), before)


def test_a_render_shows_the_live_pose(scene, tmp_path):
    rig, _ = arm()
    rig.surefoot.use_live = True
    assert scene.render.use_lock_interface
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.render.engine, scene.render.filepath, scene.cycles.samples = "CYCLES", str(tmp_path / "f"), 1
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.frame_end, scene.frame_step, scene.cycles.use_denoising = 11, 5, False
    seen = []

    def look(_scene, depsgraph):
        if depsgraph.mode == "RENDER":
            seen.append((scene.frame_current, rig.pose.bones[0].rotation_quaternion.copy()))

    bpy.app.handlers.frame_change_post.append(look)
    try:
        bpy.ops.render.render(animation=True)
    finally:
        bpy.app.handlers.frame_change_post.remove(look)
    assert {frame for frame, _ in seen} == {1, 6, 11}
    for frame, turn in seen:
        go(frame)
        assert np.allclose(rig.pose.bones[0].rotation_quaternion, turn, atol=1e-5)


def test_baking_a_live_chain_keys_what_it_showed():
    rig, _ = arm()
    animate(rig.pose.bones[0], "rotation_quaternion", (1, 20), [(1, 0, 0, 0), (1, 0, 0.5, 0)])
    animate(rig.pose.bones[1], "rotation_quaternion", (1, 20), [(1, 0, 0, 0), (1, -0.2, 0, 0)])
    rig.surefoot.use_live = True
    shown = play(rig, range(1, 21))
    api.bake(rig)
    rig.surefoot.use_live = False
    assert np.allclose(play(rig, range(1, 21)), shown, atol=2e-3)
