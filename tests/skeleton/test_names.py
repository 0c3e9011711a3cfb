"""What a bone's name says about it."""

import pytest

from surefoot.maths.affine import IDENTITY
from surefoot.skeleton.anatomy.names import is_end_marker
from surefoot.skeleton.bone import Bone
from surefoot.skeleton.skeleton import Skeleton


def ending_in(name):
    rows = [("foot", ""), (name, "foot")]
    return Skeleton(Bone(name, parent, (0, 0, 0), (0, 1, 0), 1.0, IDENTITY) for name, parent in rows)


@pytest.mark.parametrize("name", ["LeftToeEnd", "toe_end", "HeadTop_End", "Bip01 L Toe0 Nub", "ball_leaf_l", "tip.L"])
def test_last_bones_named_as_ends_are_markers(name):
    assert is_end_marker(ending_in(name), name)


@pytest.mark.parametrize("name", ["tendon", "Bend", "HandEffector", "toe"])
def test_other_last_bones_are_not(name):
    assert not is_end_marker(ending_in(name), name)
