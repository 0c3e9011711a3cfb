"""Correcting the creature, and finding it again."""

import bpy
import pytest
from kit import edit, refused, reopen

from surefoot import api
from surefoot.examples.creatures import biped, quadruped
from surefoot.rig.overlays.sketch import sketch_rig
from surefoot.rig.scene import versions


def found(make=biped):
    rig = make()
    api.detect_legs(rig)
    return rig, rig.surefoot


def test_corrections_survive_finding_again_until_starting_over():
    rig, settings = found(quadruped)
    settings.body.head, settings.body.tail, settings.body.forward = "chest", "", (0, 1, 0)
    settings.legs[0].pointed = True
    api.remove_leg(rig, leg=3)
    for _ in range(2):
        (warning,) = api.detect_legs(rig).warnings
        assert warning.code == api.Code.EDITS_KEPT and "Start Over" in warning
        assert (settings.body.head, settings.body.tail, settings.body.forward[1]) == ("chest", "", 1)
        assert settings.legs[0].pointed and len(settings.legs) == 3
    assert not api.detect_legs(rig, afresh=True).warnings
    assert (settings.body.head, settings.body.tail, settings.body.forward[1]) == ("head", "tail1", -1)
    assert not settings.legs[0].pointed and len(settings.legs) == 4


def test_a_corrected_root_keeps_its_leg_and_an_added_leg_stays():
    rig, settings = found()
    settings.legs[0].root = "shin.L"
    api.add_leg(rig, bones=[settings.body.arms[0].root, "hand.L"])
    before = [(leg.name, leg.root) for leg in settings.legs]
    api.detect_legs(rig)
    assert [(leg.name, leg.root) for leg in settings.legs] == before


def test_what_was_never_edited_is_renewed_and_a_rename_is_no_edit(tmp_path):
    rig, _ = found()
    rig.data.bones["head"].name = "skull"
    edit(rig, lambda bones: [bones.remove(bones[name]) for name in ("toe.L", "heel.L")])
    reopen(tmp_path)
    rig = bpy.data.objects["Biped"]
    assert api.Code.EDITS_KEPT not in [warning.code for warning in api.detect_legs(rig).warnings]
    assert (rig.surefoot.body.head, rig.surefoot.legs[0].toe) == ("skull", "")


def test_settings_stored_with_no_record_as_by_release_1_are_kept():
    rig, settings = found()
    settings.body.arms[0].root = "forearm.L"
    for group in (settings.body, *settings.legs, *settings.body.arms):
        group.property_unset("found")
    assert "Upper Arm" in api.detect_legs(rig).warnings[0]
    assert settings.body.arms[0].root == "forearm.L" and len(settings.body.arms) == 2


def test_a_role_goes_to_the_limb_that_the_bone_is_on():
    rig, settings = found()
    api.set_role(rig, role="FOOT", bones="toe.R")
    assert [(leg.foot, leg.toe) for leg in settings.legs] == [("foot.L", "toe.L"), ("toe.R", "")]
    upper = settings.body.arms[1].root
    api.set_role(rig, role="NONE", bones="hand.R")
    assert len(settings.body.arms) == 1
    api.set_role(rig, role="UPPER_ARM", bones=upper)
    assert (settings.body.arms[1].root, settings.body.arms[1].hand) == (upper, "hand.R")


def test_a_thigh_on_no_leg_starts_one_and_leaves_the_others():
    rig, settings = found(quadruped)
    before = [(leg.root, leg.foot) for leg in settings.legs]
    api.remove_leg(rig, leg="arm.R")
    api.set_role(rig, role="THIGH", bones="arm.R")
    assert [(leg.root, leg.foot) for leg in settings.legs] == before


@pytest.mark.parametrize(
    ("role", "bones", "words"),
    [
        ("KNEE", ["head"], "no role"),
        ("HEAD", ["head", "chest"], "just one"),
        ("TOE", ["shin.L"], "does not hang"),
        ("UPPER_ARM", ["head"], "no elbow"),
        ("UPPER_ARM", ["spine"], "part of the trunk"),
        ("UPPER_ARM", ["thigh.L"], "part of the limb 'thigh.L'"),
        ("HEAD", ["foot.L"], "part of the limb"),
        ("ROOT", ["head"], "does not carry"),
        ("FOOT", ["head"], "on no leg"),
        ("NONE", ["shin.L"], "is not the Chest"),
    ],
)
def test_a_role_that_cannot_be_is_refused(role, bones, words):
    refused(found()[0], words, api.set_role, role=role, bones=bones)


@pytest.mark.every_blender
def test_bones_in_a_hidden_collection_are_not_selected():
    rig, settings = found()
    for bone in rig.pose.bones:
        versions.select(bone, bone.name in ("neck", "hand.L"))
    hidden = rig.data.collections.new("Hidden")
    hidden.assign(rig.data.bones["hand.L"])
    hidden.is_visible = False
    bpy.ops.surefoot.set_role(role="HEAD")
    assert settings.body.head == "neck"


def test_the_overlay_follows_a_correction():
    rig, settings = found()
    assert not sketch_rig(rig, True).bones
    settings.body.show_roles = True
    assert len(sketch_rig(rig, True).bones["forearm"]) == 2
    api.set_role(rig, role="NONE", bones="hand.R")
    assert len(sketch_rig(rig, True).bones["forearm"]) == 1
