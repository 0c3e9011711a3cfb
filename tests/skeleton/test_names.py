"""What a bone's name says about it."""

import numpy as np
import pytest
from bodies import person

from surefoot.maths.affine import IDENTITY
from surefoot.skeleton.anatomy.names import is_end_marker
from surefoot.skeleton.bone import Bone
from surefoot.skeleton.skeleton import Skeleton


def test_leaves_that_an_exporter_added_are_markers_without_names():
    body = person(costume=["fingers"]).nameless()
    assert not body.skeleton().has_added_leaves
    parents = {row[1] for row in body.rows}
    for name, _, head, tail in [row for row in body.rows if row[0] not in parents]:
        body.chain([f"{name}+"], name, [tail, 2 * np.array(tail) - head])
    assert is_end_marker(body.skeleton(), body.rows[-1][0])


def ending_in(name):
    rows = [("foot", ""), (name, "foot")]
    return Skeleton(Bone(name, parent, (0, 0, 0), (0, 1, 0), 1.0, IDENTITY) for name, parent in rows)


@pytest.mark.parametrize("name", ["LeftToeEnd", "toe_end", "HeadTop_End", "Bip01 L Toe0 Nub", "ball_leaf_l", "tip.L"])
def test_last_bones_named_as_ends_are_markers(name):
    assert is_end_marker(ending_in(name), name)


@pytest.mark.parametrize("name", ["tendon", "Bend", "HandEffector", "toe"])
def test_other_last_bones_are_not(name):
    assert not is_end_marker(ending_in(name), name)
