"""Old results make way for new ones, and nothing that an animator made goes with them."""

import bpy
import pytest
from feet import Played, walker
from kit import animate, curve

from surefoot import api
from surefoot.examples.building import make_active
from surefoot.examples.creatures import biped
from surefoot.rig.editing import litter
from surefoot.rig.scene import versions


def names():
    return sorted(bpy.data.actions.keys())


def contacts(rig):
    return [
        (c.action.name, c.bone, c.frame_start, c.frame_end, c.slides) for leg in rig.surefoot.legs for c in leg.contacts
    ]


def edit(rig):
    curve(rig, 'pose.bones["head"].rotation_quaternion', 1).keyframe_points[5].co.y += 0.1


def play_action(rig, action):
    versions.assign_action(rig.animation_data, action, versions.first_slot(action))


@pytest.mark.parametrize("order", ["w" * 30 + "p" * 30, "wp" * 5], ids=["in turn", "by turns"])
@pytest.mark.thorough(keep=1)
def test_thirty_walks_and_thirty_plants_from_the_panel_leave_two_actions(order):
    make_active(rig := walker(biped, 1))
    for letter in order:
        (bpy.ops.surefoot.walk if letter == "w" else bpy.ops.surefoot.plant)(replace=True)
    assert names() == ["Biped Walk", "Biped Walk Planted"] == sorted({own[0] for own in contacts(rig)})
    assert len(contacts(rig)) < 40 and len({c.name for c in rig.surefoot.legs[0].contacts}) == len(
        rig.surefoot.legs[0].contacts
    )
    Played(rig).assert_planted(0.9)


@pytest.mark.every_blender
def test_an_old_result_can_be_purged_and_has_its_contacts_when_it_plays_again():
    rig = walker(biped, 1)
    api.walk(rig)
    rig.surefoot.legs[0].contacts[0].slides = True
    old, held = rig.animation_data.action, contacts(rig)
    edit(rig)
    assert api.walk(rig, replace=True).action == "Biped Walk.001"
    assert old.users == 1 and old.use_fake_user
    new = rig.animation_data.action
    play_action(rig, old)
    api.check_feet(rig)
    assert sorted(own for own in contacts(rig) if own[0] == old.name) == sorted(held)
    play_action(rig, new)
    old.use_fake_user = False
    litter.follow_actions()
    bpy.data.orphans_purge()
    assert names() == ["Biped Walk.001"]


@pytest.mark.parametrize(
    "touch",
    [
        edit,
        lambda rig: setattr(rig.animation_data.action, "name", "Take 1"),
        lambda rig: rig.animation_data.action.pose_markers.new("Beat"),
        lambda rig: setattr(curve(rig, "location", 1).keyframe_points[3], "interpolation", "CONSTANT"),
        lambda rig: bpy.context.scene.collection.objects.link(rig.copy()),
        lambda rig: setattr(
            rig.animation_data.nla_tracks.new().strips.new("S", 1, rig.animation_data.action), "mute", 1
        ),
    ],
)
def test_a_result_that_was_touched_or_is_in_use_stays(touch):
    rig = walker(biped, 1)
    api.walk(rig)
    touch(rig)
    api.walk(rig, replace=True)
    api.clear_results(rig)
    assert len(names()) == 2


def test_scripts_keep_every_result_until_they_are_cleared():
    rig = walker(biped, 1)
    animate(rig.pose.bones["head"], "location", [1], [(0, 0, 0)])
    for index in range(4):
        api.walk(rig)
        if index == 1:
            edit(rig)
    api.plant(rig)
    api.plant(rig)
    assert len(names()) == 7 and len({own[0] for own in contacts(rig)}) == 6
    assert api.clear_results(rig).summary.startswith("Removed 3 old results. Kept 'Biped Walk.001'")
    api.clear_results(rig, edited=True)
    assert names() == ["Biped Walk.003", "Biped Walk.003 Planted.001", "BipedAction"]


def test_a_game_set_replaces_the_last_one_and_a_walk_leaves_it_whole():
    rig = walker(biped, 1)
    first = sorted(cycle.action for cycle in api.walk_set(rig, replace=True).cycles)
    assert sorted(cycle.action for cycle in api.walk_set(rig, replace=True).cycles) == first == names()
    api.walk(rig, replace=True)
    api.clear_results(rig)
    assert names() == sorted([*first, "Biped Walk.001"])
