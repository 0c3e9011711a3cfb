"""Least squares over time: a matrix for each sample, tied to its neighbours by a cost on speed and acceleration."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .vectors import Array

_WIDEST = 31  # OpenBLAS factors up to 63 rows on one thread


@dataclass(frozen=True)
class Smoothness:
    """The matrix of that cost. For F samples of N channels, `bands` (3, F, N) ties sample i to i, i - 1 and i - 2."""

    bands: Array

    @staticmethod
    def of(times: Array, speed: Array, acceleration: Array) -> Smoothness:
        """The mean over `times` (F,), which may be uneven, of speed * x'² + acceleration * x''², times F.

        Both weights are (N,).
        """
        steps, first, second = np.diff(times), np.zeros((3, len(times))), np.zeros((3, len(times)))
        usual = float(np.median(steps))
        first[0, 1:] += 1 / (steps * usual)
        first[0, :-1] += 1 / (steps * usual)
        first[1, 1:] -= 1 / (steps * usual)
        widths = (steps[1:] + steps[:-1]) / 2
        stencil = np.array([1 / steps[:-1], -1 / steps[:-1] - 1 / steps[1:], 1 / steps[1:]]) / np.sqrt(widths * usual)
        for late in range(3):
            for early in range(late + 1):
                second[late - early, late : late + len(widths)] += stencil[late] * stencil[early]
        return Smoothness(first[..., None] * speed + second[..., None] * acceleration)

    def times(self, values: Array) -> Array:
        """The matrix applied to `values` (F, N)."""
        product: Array = self.bands[0] * values
        for lag in (1, 2):
            product[lag:] += self.bands[lag, lag:] * values[:-lag]
            product[:-lag] += self.bands[lag, lag:] * values[lag:]
        return product

    def only(self, samples: Array) -> Smoothness:
        """For those samples, which are in order, while all others are held."""
        bands = self.bands[:, samples]
        for lag in (1, 2):
            apart = samples - np.r_[np.full(lag, -3), samples][:-lag]
            bands[lag] = np.where(apart[:, None] <= 2, self.bands[np.minimum(apart, 2), samples], 0)
        return Smoothness(bands)

    def solve(self, blocks: Array, right: Array) -> Array:
        """(F, N): the x for which this matrix, plus `blocks` (F, N, N) along its diagonal, gives `right` (F, N).

        By Cholesky's method on blocks, in time linear in F. It uses `blocks` up.
        """
        count, width = right.shape
        blocks.reshape(count, -1)[:, :: width + 1] += self.bands[0]
        near, far = np.append(self.bands[1:], np.zeros((2, 2, width)), 1)
        # For each sample: the inverse transpose of the factor's own block, and its block for the sample before.
        roots, ties = blocks, np.zeros((count + 1, width, width))
        solved, root_of = np.zeros((count + 2, width)), _inverse_root(width)
        last = older = ties[0]
        for index in range(count):
            far_tie = older * far[index, :, None]
            tie = (last * near[index, :, None]) - far_tie.dot(ties[index - 1].T.dot(last))
            pushed = right[index] - tie.dot(solved[index - 1]) - far_tie.dot(solved[index - 2])
            older, last = last, root_of(blocks[index] - tie.dot(tie.T) - far_tie.dot(far_tie.T))
            roots[index], ties[index], solved[index] = last, tie, pushed.dot(last)
        for index in range(count - 1, -1, -1):
            later = solved[index + 1].dot(ties[index + 1]) + (far[index + 2] * solved[index + 2]).dot(roots[index])
            solved[index] = roots[index].dot(solved[index] - later)
        return solved[:count]


def _inverse_root(width: int) -> Callable[[Array], Array]:
    """From a positive definite matrix, the inverse transpose of its Cholesky factor.

    `np.linalg.inv` and `solve` start threads, and are a hundred times slower on busy cores.
    """
    if width > _WIDEST:
        half = width // 2
        of_first, of_second = _inverse_root(half), _inverse_root(width - half)

        def by_halves(matrix: Array) -> Array:
            root = np.zeros((width, width))
            root[:half, :half] = first = of_first(matrix[:half, :half])
            tie = matrix[half:, :half].dot(first)
            root[half:, half:] = second = of_second(matrix[half:, half:] - tie.dot(tie.T))
            root[:half, half:] = -first.dot(tie.T).dot(second)
            return root

        return by_halves
    bordered: Array = np.kron([[0, 1], [1, 1e30]], np.eye(width))  # its own factor holds what is wanted

    def by_border(matrix: Array) -> Array:
        bordered[:width, :width] = matrix
        return np.linalg.cholesky(bordered)[width:, :width].copy()

    return by_border
