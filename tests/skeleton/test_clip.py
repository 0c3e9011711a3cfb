"""The skeleton and its forward pass, and IK on them. tests/rig/test_sampling.py compares the pass with Blender."""

from dataclasses import replace

import numpy as np
import pytest
from arrays import at_rest, basis, skeleton_of

from surefoot.errors import SurefootError
from surefoot.maths.affine import Affine
from surefoot.maths.rotations import about, distance
from surefoot.maths.vectors import X, Y, Z, identity, norm
from surefoot.skeleton.ik.full_body import Effector, FullBodyIK, Trunk
from surefoot.skeleton.ik.limb_clip import LimbClip
from surefoot.skeleton.ik.limb_ik import LimbIK, Target
from surefoot.skeleton.skeleton import Skeleton
from surefoot.solvers.chain import Hints, Options
from surefoot.solvers.limits import FREE

ARM = skeleton_of(
    [
        ("chest", "", (0, 0, 0), (0, 1, 0)),
        ("arm", "chest", (0, 1, 0), (0, 2, 0)),
        ("forearm", "arm", (0, 2, 0.1), (0, 3, 0)),
        ("hand", "forearm", (0, 3, 0), (0, 3.2, 0)),
        ("neck", "chest", (1, 0, 0), (1, 1, 0)),
    ]
)
QUARTER = about(Z, np.array([np.pi / 2]))


def test_the_hierarchy_by_name():
    assert ARM.ancestors("hand") == ["forearm", "arm", "chest"]
    assert ARM.descendants("chest") == ["arm", "neck", "forearm", "hand"]
    assert ARM.path("arm", "hand", "Arm") == ["arm", "forearm", "hand"]
    with pytest.raises(SurefootError, match="Arm: root 'neck' is not above tip 'hand'"):
        ARM.path("neck", "hand", "Arm")


def test_a_turn_and_a_scale_carry_the_bones_below_and_leave_the_first_clip_alone():
    rest = at_rest(ARM)
    assert np.allclose(rest.pose("hand").origin, Y * 3)
    posed = rest.with_bases({"arm": basis(QUARTER, (1, 2, 1))})
    assert np.allclose(posed.pose("hand").origin, Y - 4 * X) and np.allclose(rest.pose("hand").origin, Y * 3)


def test_a_known_pose_stands_and_a_part_hangs_from_it():
    clip = replace(at_rest(ARM), known={"arm": Affine(QUARTER, Z)}, armature=Affine(identity(1), Y))
    for own in (clip, clip.part(["forearm", "hand"])):
        assert np.allclose(own.world("hand").origin, Y + Z - 2 * X)


def test_a_bone_that_does_not_inherit_rotation_only_goes_along():
    skeleton = Skeleton(replace(bone, inherits_rotation=bone.name != "hand") for bone in ARM.bones)
    hand = at_rest(skeleton).with_bases({"chest": basis(QUARTER)}).pose("hand")
    assert np.allclose(hand.origin, -3 * X) and np.allclose(hand.linear, identity(1))


@pytest.mark.parametrize("scale", [(1, 1, 1), (1, 1.3, 0.8)])
def test_a_limb_reaches_under_any_scale(scale):
    clip = at_rest(ARM, 5).with_bases({"arm": basis(scale=scale)}).part(["arm", "forearm", "hand"])
    target = Target(Y * 2 + X * np.linspace(0.2, 1, 5))
    solved = LimbIK(Options(), Hints()).solve(LimbClip(clip, (FREE, FREE), 0 * Y), target)
    assert norm(solved.limb.clip.world("hand").origin - target.position).max() < 1e-3


def test_the_trunk_turns_only_for_what_the_limb_cannot_reach():
    skeleton = Skeleton(ARM.bones[:4])
    ik = FullBodyIK(skeleton, [FREE] * 4, [Effector(skeleton.names[1:])], Trunk("chest", 1.5), lambda *_: Hints())
    start = ik.start(at_rest(skeleton))
    for position, leans in ((Y * 2 + X, False), (X * 2.5, True)):
        solved = ik.solve(start, [Target(position)])
        assert norm(solved.world("hand").origin - position)[0] < 1e-3
        assert (distance(solved.bases["chest"].rotation, identity(1))[0] > 0.1) == leans
