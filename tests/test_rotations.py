import numpy as np
import pytest
from arrays import random_rotations
from mathutils import Euler, Matrix, Quaternion

from surefoot.rig.channels import rotation_values, to_rotation
from surefoot.solvers import rotations
from surefoot.solvers.vectors import X, Y, Z, apply, multiply, transpose, unit

ORDERS = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_quaternions_survive_a_round_trip_even_at_a_half_turn(random):
    axes = unit(random.normal(size=(3, 50)))
    matrices = np.concatenate([random_rotations(random, 200), rotations.about(axes, np.full(50, np.pi))], -1)
    assert np.allclose(rotations.from_quaternion(rotations.to_quaternion(matrices)), matrices)


@pytest.mark.parametrize(
    "batches", [((1,), (1,)), ((9,), (9,)), ((900,), (900,)), ((1,), (900,)), ((4, 900), (900,)), ((4, 1), (1, 900))]
)
def test_matrices_multiply_alike_in_batches_of_any_size(batches, random):
    a, b = (random.normal(size=(*batch, 3, 3)) for batch in batches)
    a_last, b_last, expected = (np.moveaxis(m, (-2, -1), (0, 1)) for m in (a, b, a @ b))
    product = multiply(a_last, b_last)
    assert product.shape == expected.shape and np.allclose(product, expected)


def test_swing_and_twist_are_blenders():
    x = np.array([[0.4], [1.1], [-0.7]])
    expected = (Quaternion((0.4, 0, -0.7)) @ Quaternion((0, 1.1, 0))).to_matrix()
    assert np.allclose(rotations.from_swing_twist(x)[..., 0], expected, atol=1e-6)
    assert np.allclose(rotations.to_swing_twist(rotations.from_swing_twist(x)), x)


def test_swing_twist_axes_match_finite_differences(random):
    x = random.uniform(-1.5, 1.5, (3, 20))
    for axis in range(3):
        nudged = rotations.from_swing_twist(x + 1e-6 * np.eye(3)[:, axis, None])
        rate = rotations.to_vector(multiply(transpose(rotations.from_swing_twist(x)), nudged)) / 1e-6
        assert np.allclose(rotations.swing_twist_axes(x)[:, axis], rate, atol=1e-5)


@pytest.mark.parametrize(("a", "b", "result"), [(X, Y, Y), (Y, -Y, -Y), (X, -3 * X, -X), (Z, 0 * Z, Z)])
def test_arc_of_plain_opposite_and_empty_vectors(a, b, result):
    assert np.allclose(apply(rotations.arc(a, b), a), result)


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


def test_nearest_rotation_drops_scale_and_takes_a_mirror_as_blender_does(random):
    rotation = random_rotations(random, 1)
    for scale in ((1, 3, 0.5), (-1, 1, 1), (-2, -2, -2)):
        scaled = rotation * np.array(scale)[:, None]
        expected = Matrix(scaled[..., 0].tolist()).to_4x4().decompose()[1].to_matrix()
        assert np.allclose(rotations.nearest_rotation(scaled)[..., 0], expected, atol=1e-6)
