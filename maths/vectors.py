"""Vectors (3, ...) and matrices (3, 3, ...), broadcast over their trailing axes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TINY = 1e-12
X, Y, Z = np.eye(3)[:, :, None]
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_FEW, _MANY = 600, 5_000
# A single pose spends its time in numpy's calls, not its sums, so the busiest functions have a way for it.
_ONE, _ONE_MATRIX = (3, 1), (3, 3, 1)


def dot(a: Array, b: Array) -> Array:
    if a.shape == _ONE == b.shape:
        return a.T.dot(b)[0]  # type: ignore[no-any-return]
    product: Array = np.einsum("i...,i...->...", a, b)
    return product


def norm(a: Array) -> Array:
    length: Array = np.sqrt(dot(a, a))
    return length


def cross(a: Array, b: Array) -> Array:
    if a.shape == _ONE == b.shape:
        (ax, ay, az), (bx, by, bz) = a.ravel().tolist(), b.ravel().tolist()
        return np.array((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx))[:, None]
    if a.size < _FEW > b.size:  # few calls win on small arrays, few copies on large ones
        small: Array = a.take(_NEXT, 0) * b.take(_LAST, 0) - a.take(_LAST, 0) * b.take(_NEXT, 0)
        return small
    product = np.empty(np.broadcast(a, b).shape)
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        np.multiply(a[j], b[k], out=product[i])
        product[i] -= a[k] * b[j]
    return product


def unit(a: Array, fallback: Array | None = None, shortest: float = 1e-9) -> Array:
    """`a` at length 1. Where it is shorter than `shortest`: `fallback`, if one is given."""
    length = norm(a)
    scaled: Array = a / np.maximum(length, TINY)
    if fallback is None or length.min(initial=np.inf) >= shortest:
        return scaled
    return np.where(length < shortest, fallback, scaled)


def across(a: Array, axis: Array) -> Array:
    """The part of `a` at right angles to the unit vector `axis`."""
    part: Array = a - axis * dot(a, axis)
    return part


def perpendicular(axis: Array) -> Array:
    """A unit vector at right angles to the unit vector `axis`, as near X as is safe."""
    guess = np.zeros(axis.shape)
    guess[0] = np.abs(axis[0]) < 0.9
    guess[2] = 1 - guess[0]
    return unit(across(guess, axis))


def angle_between(a: Array, b: Array) -> Array:
    angle: Array = np.arctan2(norm(cross(a, b)), dot(a, b))
    return angle


def bend_vectors(a: Array, b: Array) -> Array:
    """The shortest turn from `a` to `b`, as axis times angle."""
    axis = cross(a, b)
    sine = norm(axis)
    vectors: Array = axis * (np.arctan2(sine, dot(a, b)) / np.maximum(sine, 1e-30))
    return vectors


def angle_about(axis: Array, a: Array, b: Array) -> Array:
    """The signed turn about the unit vector `axis` that brings `a` nearest to `b`."""
    angle: Array = np.arctan2(dot(axis, cross(a, b)), dot(a, b) - dot(a, axis) * dot(b, axis))
    return angle


def apply(m: Array, v: Array) -> Array:
    if m.shape == _ONE_MATRIX and v.shape == _ONE:
        return m[..., 0].dot(v)  # type: ignore[no-any-return]
    product: Array = np.einsum("ij...,j...->i...", m, v)
    return product


def unapply(m: Array, v: Array) -> Array:
    """Apply the transpose, which undoes a rotation."""
    return apply(m.swapaxes(0, 1), v)


def multiply(a: Array, b: Array) -> Array:
    if a.shape == _ONE_MATRIX == b.shape:
        return a[..., 0].dot(b[..., 0])[..., None]  # type: ignore[no-any-return]
    if a.size < _MANY > b.size:
        small: Array = np.einsum("ij...,jk...->ik...", a, b)
        return small
    product = np.empty((3, 3, *np.broadcast(a[0, 0], b[0, 0]).shape), np.result_type(a, b))
    for i in range(3):  # on large batches numpy 1 takes half the time by rows
        np.einsum("j...,jk...->k...", a[i], b, out=product[i])
    return product


def transpose(m: Array) -> Array:
    return m.swapaxes(0, 1)


def from_columns(x: Array, y: Array, z: Array) -> Array:
    m = np.empty((3, *np.broadcast(x, y, z).shape))
    m[:, 0], m[:, 1], m[:, 2] = x, y, z
    return m


def identity(*shape: int) -> Array:
    m = np.zeros((3, 3, *shape))
    m[0, 0] = m[1, 1] = m[2, 2] = 1
    return m


def determinant(m: Array) -> Array:
    return dot(m[0], cross(m[1], m[2]))


def inverse(m: Array) -> Array:
    adjugate = from_columns(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]))
    result: Array = adjugate / dot(m[0], adjugate[:, 0])
    return result


def clip(a: Array, low: Array | float, high: Array | float) -> Array:
    """Like numpy's clip, at a third of its cost on small arrays."""
    clipped: Array = np.minimum(np.maximum(a, low), high)
    return clipped


def smoothstep(a: Array, start: float = 0.0, end: float = 1.0) -> Array:
    t = clip((a - start) / (end - start), 0.0, 1.0)
    eased: Array = t * t * (3 - 2 * t)
    return eased


def flat(vectors: Array) -> Array:
    """The horizontal part of (3, ...) vectors."""
    level = vectors.astype(float)
    level[2] = 0
    return level
