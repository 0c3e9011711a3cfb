"""Feet that hang from the root, as an exported IK rig leaves them, on legs whose last tails the file has lost."""

import numpy as np
import pytest
from command import hills, load, report, save
from feet import Played, height_above
from kit import RIGS, dist, edit

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped, crawler


def two_legs():
    """With a shin that is shorter than the thigh, whose length an importer gives it."""
    rig, shins = biped(), {f"foot.{side}": f"shin.{side}" for side in "LR"}

    def loosen(bones):
        for foot, shin in shins.items():
            bones[foot].use_connect, bones[foot].parent = False, bones["root"]
            bones[shin].head = bones[shin].parent.tail = (bones[shin].head.x, -0.03, 0.4)

    edit(rig, loosen)
    return rig, shins


def eight_legs():
    rig, shins = crawler(), {f"claw{row}.{side}": f"tarsus{row}.{side}" for row in range(4) for side in "LR"}

    def add_claws(bones):
        for foot, shin in shins.items():
            claw = bones.new(foot)
            claw.head, claw.tail, claw.parent = bones[shin].tail, bones[shin].tail * 1.05, bones["root"]

    edit(rig, add_claws)
    return rig, shins


def eight_legs_with_skin_on_the_feet():
    rig, shins = eight_legs()
    skin = rig.children[0]
    for foot, shin in shins.items():
        tip = [v.index for v in skin.data.vertices if (v.co - rig.data.bones[foot].head_local).length < 0.03]
        skin.vertex_groups[shin].remove(tip)
        skin.vertex_groups.new(name=foot).add(tip, 1, "REPLACE")
    return rig, shins


def worst_parting(rig, shins, lengths):
    """How far any foot gets from the true end of its shin."""
    played = Played(rig)
    return max(
        dist(played.track(foot), played.track(shin, (0, lengths[shin], 0))).max() for foot, shin in shins.items()
    )


@pytest.mark.parametrize("kind", ["blend", "glb", "fbx"])
@pytest.mark.parametrize("make", [two_legs, eight_legs, eight_legs_with_skin_on_the_feet])
@pytest.mark.thorough(keep=2)
def test_they_go_with_their_legs_in_walks_and_planted_clips(make, kind, tmp_path):
    rig, shins = make()
    lengths = {bone.name: bone.length for bone in rig.data.bones}
    rig = load(save(tmp_path / f"in.{kind}"))
    rig.surefoot.walk.path = grounds.path([(0, 0, 0), (0, -3, 0)])
    api.walk(rig)
    assert {leg.foot for leg in rig.surefoot.legs} == set(shins)
    assert worst_parting(rig, shins, lengths) < 0.005
    Played(rig).assert_planted(0.9)

    rig.animation_data.action.surefoot.made_by = ""
    rig.surefoot.plant.ground = ground = grounds.landscape(hills, np.linspace(-3, 3, 40), np.linspace(-6, 3, 60))
    api.plant(rig)
    assert worst_parting(rig, shins, lengths) < 0.005
    played = Played(rig)
    assert played.slide < 1e-3
    assert np.abs(height_above(ground)([track[0] for track in played.held()])).max() < 0.01


def test_an_arm_that_points_at_a_foot_does_not_end_there(tmp_path):
    rig, shins = two_legs()

    def hang_long_arms(bones):
        for side, x in (("L", 0.3), ("R", -0.3)):
            bones.remove(bones[f"hand.{side}"])
            forearm = bones[f"forearm.{side}"]
            forearm.head = forearm.parent.tail = (x, 0, 0.98)
            forearm.tail = forearm.head.lerp(bones[f"foot.{side}"].head, 0.3)

    edit(rig, hang_long_arms)
    rig = load(save(tmp_path / "in.glb"))
    api.detect_legs(rig)
    assert sorted(leg.foot for leg in rig.surefoot.legs) == sorted(shins)


def test_a_neighbouring_leg_is_not_taken_for_a_foot():
    rig = crawler()

    def touch(bones):
        for side in "LR":
            claw = bones.new(f"claw.{side}")
            claw.head = bones[f"tarsus1.{side}"].tail = bones[f"tarsus2.{side}"].tail
            claw.tail, claw.parent = claw.head * 1.05, bones[f"tarsus2.{side}"]

    edit(rig, touch)
    api.detect_legs(rig)
    assert len(rig.surefoot.legs) == 8
    assert all(rig.data.bones[leg.root] in rig.data.bones[leg.foot].parent_recursive for leg in rig.surefoot.legs)


@pytest.mark.parametrize("kind", ["glb", "fbx"])
def test_a_real_ik_spider_passes_its_check_once_exported(kind, tmp_path):
    if not RIGS.is_dir():
        pytest.skip("The shared rigs are absent")
    out = tmp_path / f"out.{kind}"
    report("walk", RIGS / "quaternius_spider.blend", "--distance", 8, "--only-result", "-o", out)
    report("check", out, "--max-slide", "1%", "--max-penetration", "1%", "--max-float", "1%")
    (armature,) = report("inspect", out)["armatures"]
    assert len(armature["legs"]) == 8
