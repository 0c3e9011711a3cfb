import numpy as np
import pytest
from arrays import random_rotations

from surefoot.maths import rotations
from surefoot.maths.vectors import X, Y, Z, apply, multiply, transpose, unit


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


def test_swing_twist_axes_match_finite_differences(random):
    x = random.uniform(-1.5, 1.5, (3, 20))
    for axis in range(3):
        nudged = rotations.from_swing_twist(x + 1e-6 * np.eye(3)[:, axis, None])
        rate = rotations.to_vector(multiply(transpose(rotations.from_swing_twist(x)), nudged)) / 1e-6
        assert np.allclose(rotations.swing_twist_axes(x)[:, axis], rate, atol=1e-5)


@pytest.mark.parametrize(("a", "b", "result"), [(X, Y, Y), (Y, -Y, -Y), (X, -3 * X, -X), (Z, 0 * Z, Z)])
def test_arc_of_plain_opposite_and_empty_vectors(a, b, result):
    assert np.allclose(apply(rotations.arc(a, b), a), result)
