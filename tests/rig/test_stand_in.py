"""The slim copy of a control rig plays as the rig does, and what is remembered of it is never stale."""

from contextlib import contextmanager

import bpy
import numpy as np
import pytest
from feet import Played, action_frames, height_above, rigify, walker
from kit import curve, edit, empty, go, play, push_down

from surefoot import api
from surefoot.examples import grounds
from surefoot.jobs.creature import creature_of
from surefoot.jobs.parts.subject import Subject
from surefoot.progress import run
from surefoot.rig.controls import stand_in
from surefoot.rig.controls.likeness import likeness

pytestmark = pytest.mark.every_blender
FRAMES = np.arange(20.0, 44, 3)


@pytest.fixture(scope="module")
def saved(addon, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rigify")
    api.walk(walker(lambda: rigify("basic_human", folder), 2, travel="HIPS"))
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "walked.blend"))
    return folder


@pytest.fixture
def rig(saved, scene):
    bpy.ops.wm.open_mainfile(filepath=str(saved / "walked.blend"), use_scripts=False, load_ui=False)
    return bpy.data.objects["rig"]


@contextmanager
def subject_of(rig):
    with creature_of(rig) as (scene, creature, _), Subject.of(scene, rig, creature) as subject:
        yield subject


def assert_reads_as_played(subject):
    """Returns the matrices that it read."""
    rig, bones = subject.rig, subject.parts.bones
    clip = run(subject.reading(FRAMES, bones, remember=True))
    read = np.array([np.concatenate([own.linear, own.origin[:, None]], 1) for own in map(clip.track, bones)])
    rig.update_tag()
    played = play(rig, FRAMES)[:, [rig.pose.bones.find(bone) for bone in bones], :3]
    assert np.abs(read - played.transpose(1, 2, 3, 0)).max() < 2e-4
    return read


def switch(rig, name="IK_FK"):
    return curve(rig, f'pose.bones["thigh_parent.L"]["{name}"]')


def test_switches_that_change_during_a_job_are_followed(rig):
    with subject_of(rig) as subject:
        first = assert_reads_as_played(subject)
        switch(rig).keyframe_points[0].co_ui.y = 1
        second = assert_reads_as_played(subject)
        switch(rig).keyframe_points.insert(40, 0)
        third = assert_reads_as_played(subject)
    assert min(np.abs(first - second).max(), np.abs(second - third).max(), np.abs(third - first).max()) > 0.05


def _influence_driver(rig):
    return next(own for own in rig.animation_data.drivers if own.data_path.startswith('pose.bones["ORG-thigh.L"]'))


def _torso_key(rig):
    return curve(rig, 'pose.bones["torso"].location', 2).keyframe_points[28]


def _follow_an_empty(rig):
    rig.pose.bones["foot_tweak.L"].constraints.new("COPY_LOCATION").target = empty((0, 0, 0.2))


CHANGES = {
    "key": lambda rig: setattr(_torso_key(rig).co_ui, "y", -0.2),
    "muted curve": lambda rig: setattr(curve(rig, 'pose.bones["foot_ik.L"].location', 2), "mute", True),
    "curve modifier": lambda rig: curve(rig, 'pose.bones["torso"].location').modifiers.new("NOISE"),
    "unkeyed pose": lambda rig: setattr(rig.pose.bones["hips"].location, "x", 0.1),
    "object": lambda rig: setattr(rig.delta_location, "x", 0.1),
    "constraint": lambda rig: setattr(rig.pose.bones["DEF-shin.L"].constraints[0], "influence", 0.3),
    "IK limit": lambda rig: setattr(rig.pose.bones["MCH-shin_ik.L"], "lock_ik_x", True),
    "unkeyed switch": lambda rig: rig.pose.bones["thigh_parent.L"].__setitem__("IK_parent", 2),
    "driver": lambda rig: setattr(_influence_driver(rig).modifiers[0], "coefficients", (0.5, -1)),
    "rest pose": lambda rig: edit(rig, lambda bones: setattr(bones["foot_ik.L"], "roll", 0.5)),
    "inheritance": lambda rig: setattr(rig.data.bones["spine_fk"], "use_inherit_rotation", False),
    "parent": lambda rig: setattr(rig, "parent", empty((1, 0, 0))),
    "outside target": _follow_an_empty,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_remembered_clip_is_read_again_after_any_change(rig, change):
    with subject_of(rig) as subject:
        before = assert_reads_as_played(subject)
    CHANGES[change](rig)
    rig.animation_data.action.update_tag()
    rig.update_tag()
    with subject_of(rig) as subject:
        assert np.abs(assert_reads_as_played(subject) - before).max() > 1e-3


def test_a_clip_is_stepped_once_whatever_frame_is_shown(rig, monkeypatch):
    with subject_of(rig) as subject:
        assert_reads_as_played(subject)
    go(9)
    monkeypatch.setattr(stand_in, "_stepping", lambda *_: pytest.fail("It was stepped again"))
    with subject_of(rig) as subject:
        assert_reads_as_played(subject)


@pytest.mark.parametrize("change", [_follow_an_empty, push_down, CHANGES["parent"]])
def test_nothing_is_remembered_where_more_than_the_rig_and_its_action_have_a_say(rig, change):
    assert likeness(rig)
    change(rig)
    assert likeness(rig) is None


def test_a_library_override_is_walked_and_planted_on_a_slim_copy_that_leaves_nothing(saved, scene):
    with bpy.data.libraries.load(str(saved / "rigify.blend"), link=True) as (_, loaded):
        loaded.objects = ["rig"]
    scene.collection.objects.link(loaded.objects[0])
    rig = loaded.objects[0].override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    walker(lambda: rig, 2)
    rig.surefoot.plant.ground = grounds.rough(40)
    kinds = bpy.data.objects, bpy.data.armatures, bpy.data.collections, bpy.data.scenes
    before, bones = [set(kind) for kind in kinds], len(rig.data.bones)
    api.walk(rig)
    Played(rig).assert_planted(1.0)
    with subject_of(rig) as subject:
        assert subject.stand_in and len(action_frames(rig)) > FRAMES[-1]
        assert_reads_as_played(subject)
    api.plant(rig)
    Played(rig).assert_planted(1.0, height_above(rig.surefoot.plant.ground))
    assert [set(kind) for kind in kinds] == before and len(rig.data.bones) == bones and rig.override_library
