"""The solver over time, against the dense matrix that it stands for."""

import numpy as np
import pytest

from surefoot.maths.banded import Smoothness


def dense(smoothness):
    count, width = smoothness.bands.shape[1:]
    return np.array([smoothness.times(unit.reshape(count, width)).ravel() for unit in np.eye(count * width)])


@pytest.mark.parametrize("width", [1, 7, 40])
@pytest.mark.parametrize("samples", [range(12), [4], [0, 1], [0, 2, 3, 4, 8, 10, 11]])
def test_it_solves_any_of_the_samples_while_the_rest_are_held(width, samples):
    random, samples = np.random.default_rng(0), np.array(samples)
    smoothness = Smoothness.of(random.uniform(0.5, 1.5, 12).cumsum(), *random.uniform(1, 9, (2, width)))
    roots, right = random.normal(size=(len(samples), width, width + 2)), random.normal(size=(len(samples), width))
    blocks, rows = roots @ roots.swapaxes(1, 2), (samples[:, None] * width + np.arange(width)).ravel()
    matrix = dense(smoothness)[np.ix_(rows, rows)]
    for at, block in zip(range(0, len(rows), width), blocks):
        matrix[at : at + width, at : at + width] += block
    assert np.allclose(matrix @ smoothness.only(samples).solve(blocks, right).ravel(), right.ravel())


@pytest.mark.parametrize("rate", [24, 120])
def test_its_cost_is_the_mean_square_speed_and_acceleration_at_any_rate(rate):
    times = np.arange(10 * rate + 1) / rate
    wave = np.sin(np.pi * times)[:, None]
    cost = (wave * Smoothness.of(times, np.array([2.0]), np.array([3.0])).times(wave)).mean()
    assert cost == pytest.approx((2 * np.pi**2 + 3 * np.pi**4) / 2, rel=0.01)
