"""Rotations on arrays follow Blender's own conventions."""

import numpy as np
import pytest
from arrays import random_rotations
from mathutils import Euler, Matrix, Quaternion

from surefoot.maths import rotations
from surefoot.maths.vectors import X, Y, Z, unit
from surefoot.rig.scene.channels import rotation_values, to_rotation

pytestmark = pytest.mark.every_blender


ORDERS = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")


def test_swing_and_twist_are_blenders():
    x = np.array([[0.4], [1.1], [-0.7]])
    expected = (Quaternion((0.4, 0, -0.7)) @ Quaternion((0, 1.1, 0))).to_matrix()
    assert np.allclose(rotations.from_swing_twist(x)[..., 0], expected, atol=1e-6)
    assert np.allclose(rotations.to_swing_twist(rotations.from_swing_twist(x)), x)


@pytest.mark.parametrize("order", ORDERS)
def test_euler_angles_are_blenders(order):
    expected = Euler((0.3, -1.1, 2.0), order).to_matrix()
    assert np.allclose(rotations.from_euler(np.array([[0.3], [-1.1], [2.0]]), order)[..., 0], expected, atol=1e-6)


@pytest.mark.parametrize("mode", [*ORDERS, "AXIS_ANGLE", "QUATERNION"])
@pytest.mark.parametrize("axis", [X, Y, Z, unit(X + 2 * Y - Z)])
def test_two_full_turns_have_no_flip_in_any_mode(mode, axis):
    matrices = rotations.about(axis, np.linspace(0, 4 * np.pi, 361))
    near = {"QUATERNION": [1, 0, 0, 0], "AXIS_ANGLE": [0, 0, 1, 0]}.get(mode, [0, 0, 0])
    values = rotation_values(mode, rotations.to_quaternion(matrices), np.array(near, float))
    assert np.allclose(to_rotation(mode, values), matrices, atol=1e-7)
    halfway = to_rotation(mode, (values[:, 1:] + values[:, :-1]) / 2)
    assert np.degrees(rotations.distance(halfway, matrices[..., 1:]).max()) < 3


def test_nearest_rotation_drops_scale_and_takes_a_mirror_as_blender_does():
    rotation = random_rotations(np.random.default_rng(0), 1)
    for scale in ((1, 3, 0.5), (-1, 1, 1), (-2, -2, -2)):
        scaled = rotation * np.array(scale)[:, None]
        expected = Matrix(scaled[..., 0].tolist()).to_4x4().decompose()[1].to_matrix()
        assert np.allclose(rotations.nearest_rotation(scaled)[..., 0], expected, atol=1e-6)
