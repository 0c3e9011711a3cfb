"""Rotation matrices (3, 3, ...), and their other forms. Quaternions are (4, ...), as w, x, y, z."""

from typing import Any

import numpy as np

from .vectors import (
    TINY,
    Array,
    Z,
    clip,
    cross,
    determinant,
    dot,
    inverse,
    multiply,
    norm,
    perpendicular,
    transpose,
    unit,
)


def from_quaternion(q: Array) -> Array:
    """Normalises as it goes; `q` must not be zero."""
    return _from_parts(q[0], q[1:], dot(q, q))


def _from_parts(w: Array, v: Array, squared_length: Array | float) -> Array:
    scale: Any = 2 / squared_length
    if v.size == 3:  # one rotation is quicker in plain floats
        (x, y, z), c, scale = v.ravel().tolist(), w.item(), np.asarray(scale).item()
    else:
        (x, y, z), c = v, w
    sx, sy, sz = x * scale, y * scale, z * scale
    xx, yy, zz, xy, xz, yz, cx, cy, cz = x * sx, y * sy, z * sz, x * sy, x * sz, y * sz, c * sx, c * sy, c * sz
    cells = (1 - yy - zz, xy - cz, xz + cy, xy + cz, 1 - xx - zz, yz - cx, xz - cy, yz + cx, 1 - xx - yy)
    return np.array(cells).reshape(3, *v.shape)


def to_quaternion(m: Array) -> Array:
    """Unit quaternions with w >= 0."""
    trace = m[0, 0] + m[1, 1] + m[2, 2]
    q = np.array([1 + trace, m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]])
    wide = trace < -0.9
    if wide.any():  # near a half turn the axis is in the symmetric part
        near = m[:, :, wide]
        rows = near + transpose(near) + np.eye(3)[:, :, None] * (1 - trace[wide])
        best, items = np.einsum("iin->in", rows).argmax(0), np.arange(near.shape[-1])
        w = q[1:, wide][best, items]
        q[:, wide] = np.concatenate([w[None], rows[:, best, items]]) * np.where(w < 0, -1, 1)
    scaled: Array = q / norm(q)
    return scaled


def about(axis: Array, angle: Array) -> Array:
    """Turns about unit vectors."""
    half = angle / 2
    return _from_parts(np.cos(half), axis * np.sin(half), 1.0)


def from_vector(v: Array) -> Array:
    """From rotation vectors: axis times angle."""
    angle = np.maximum(norm(v), TINY)
    return about(v / angle, angle)


def to_vector(m: Array) -> Array:
    return quaternion_to_vector(to_quaternion(m))


def quaternion_to_vector(q: Array) -> Array:
    """Goes the long way round where w < 0."""
    sine = np.maximum(norm(q[1:]), TINY)
    vector: Array = q[1:] * (2 * np.arctan2(sine, q[0]) / sine)
    return vector


def arc(a: Array, b: Array) -> Array:
    """The shortest turn from the direction of `a` to that of `b`; no turn where either is zero."""
    lengths = np.sqrt(dot(a, a) * dot(b, b))
    w, v = lengths + dot(a, b), cross(a, b)
    if (w <= 1e-14 * lengths + 1e-18).any():
        empty = lengths < 1e-14
        opposite = (w <= 1e-14 * lengths) & ~empty
        v = np.where(opposite, perpendicular(unit(a + 0 * b)), v * ~empty)
        w = np.where(empty, 1.0, w * ~opposite)
    return _from_parts(w, v, w * w + dot(v, v))


def distance(a: Array, b: Array) -> Array:
    """The angle between two rotations."""
    change = a - b
    angle: Array = 2 * np.arcsin(np.minimum(np.sqrt(np.einsum("ij...,ij...->...", change, change) / 8), 1))
    return angle


def slerp(a: Array, b: Array, share: Array | float) -> Array:
    return multiply(a, from_vector(to_vector(multiply(transpose(a), b)) * share))


def nearest_rotation(m: Array) -> Array:
    """The rotation in an affine matrix, without its scale and shear. A mirror counts as a scale of -1."""
    m = m / np.cbrt(determinant(m))
    for _ in range(30):
        if np.abs(np.einsum("ij...,ij...->...", m, m) - 3).max(initial=0) < 1e-12:
            break
        m = (m + transpose(inverse(m))) / 2
    return m


def same_sign(q: Array) -> Array:
    """Quaternions (4, ..., F), each signed to lie next to the one before it."""
    flips = np.where(dot(q[..., 1:], q[..., :-1]) < 0, -1.0, 1.0).cumprod(-1)
    return np.concatenate([q[..., :1], q[..., 1:] * flips], -1)


def _cos_sin(angle: Array) -> tuple[Array, Array]:
    """Large batches take single precision, which is all that keys hold, and is several times as quick."""
    if angle.size >= 500:
        angle = angle.astype(np.float32)
    return np.cos(angle).astype(float), np.sin(angle).astype(float)


def from_swing_twist(x: Array) -> Array:
    """From (swing x, twist, swing z): a twist about Y, then a swing by the rotation vector (x, 0, z)."""
    sx, twist, sz = x
    angle = np.sqrt(sx * sx + sz * sz + TINY)
    cosine, sine = _cos_sin(angle / 2)
    sine = sine / angle
    k, h = 2 * sine * cosine, 2 * sine * sine
    m = np.empty((3, *x.shape))
    hx, hz = h * sx, h * sz
    m[0, 0], m[2, 2] = 1 - hz * sz, 1 - hx * sx
    m[1, 1] = m[0, 0] + m[2, 2] - 1
    m[0, 2] = m[2, 0] = hx * sz
    m[1, 0], m[2, 1] = k * sz, k * sx
    m[0, 1], m[1, 2] = -m[1, 0], -m[2, 1]
    if twist.any():
        c, s = _cos_sin(twist)
        m[:, 0], m[:, 2] = c * m[:, 0] - s * m[:, 2], s * m[:, 0] + c * m[:, 2]
    return m


def to_swing_twist(m: Array) -> Array:
    x = np.empty(m.shape[1:])
    toward_z = m[2, 1] + 1e-15  # a half turn has no swing direction of its own
    sine = np.sqrt(m[0, 1] * m[0, 1] + toward_z * toward_z + 1e-40)
    scale = np.arctan2(sine, m[1, 1]) / sine
    x[0], x[2] = toward_z * scale, -m[0, 1] * scale
    x[1] = np.arctan2(m[0, 2] - m[2, 0], m[0, 0] + m[2, 2] + 1e-15)
    return x


def swing_twist_axes(x: Array) -> Array:
    """Column i: the angular velocity that coordinate i of `from_swing_twist` causes, in the turned frame."""
    sx, twist, sz = x
    squared = sx * sx + sz * sz + TINY
    angle = np.sqrt(squared).astype(np.float32)  # a rate needs no more, and single sines are far quicker
    h, g = 2 * np.sin(angle / 2) ** 2 / squared, (1 - np.sin(angle) / angle) / squared
    axes = np.zeros((3, *x.shape))
    axes[0, 0], axes[2, 2], axes[1, 1] = 1 - g * sz * sz, 1 - g * sx * sx, 1
    axes[0, 2] = axes[2, 0] = g * sx * sz
    axes[1, 0], axes[1, 2] = -h * sz, h * sx
    if twist.any():
        twist = twist.astype(np.float32)
        c, s = np.cos(twist), np.sin(twist)
        axes[0], axes[2] = c * axes[0] - s * axes[2], s * axes[0] + c * axes[2]
    return axes


def from_euler(angles: Array, order: str) -> Array:
    """Angles (3, ...) about X, Y and Z. The first axis of `order` turns first."""
    i, j, k, sign = _euler_axes(order)
    (ci, cj, ck), (si, sj, sk) = np.cos(angles[[i, j, k]]), sign * np.sin(angles[[i, j, k]])
    m = np.empty((3, *angles.shape))
    m[i, i], m[i, j], m[i, k] = cj * ck, si * sj * ck - ci * sk, ci * sj * ck + si * sk
    m[j, i], m[j, j], m[j, k] = cj * sk, si * sj * sk + ci * ck, ci * sj * sk - si * ck
    m[k, i], m[k, j], m[k, k] = -sj, si * cj, ci * cj
    return m


def to_euler_track(m: Array, order: str, near: Array) -> Array:
    """Euler angles (3, F) of rotations (3, 3, F) that run on without a flip, starting close to `near` (3,)."""
    i, j, k, sign = _euler_axes(order)
    cosine = np.hypot(m[i, i], m[j, i])
    last = np.concatenate([[near[k]], sign * np.arctan2(m[j, i], m[i, i])])
    defined = np.concatenate([[True], cosine > 1e-4])  # in gimbal lock the last angle holds its value
    last = last[np.maximum.accumulate(np.arange(len(last)) * defined)][1:]
    c, s = np.cos(last), sign * np.sin(last)
    angles = np.empty((3, len(last) + 1))
    angles[:, 0] = near
    angles[i, 1:] = sign * np.arctan2(s * m[i, k] - c * m[j, k], c * m[j, j] - s * m[i, j])
    angles[j, 1:] = sign * np.arctan2(clip(-m[k, i], -1, 1), c * m[i, i] + s * m[j, i])
    angles[k, 1:] = last
    twins = angles + np.pi
    twins[j] = np.pi - angles[j]
    stay, swap = (np.abs(wrap(option[:, 1:] - angles[:, :-1])).sum(0) for option in (angles, twins))
    angles[:, 1:] = np.where(np.cumsum(swap < stay) % 2, twins[:, 1:], angles[:, 1:])
    track: Array = near[:, None] + np.cumsum(wrap(np.diff(angles)), -1)
    return track


def _euler_axes(order: str) -> tuple[int, int, int, int]:
    i, j, k = ("XYZ".index(axis) for axis in order)
    return i, j, k, 1 if (j - i) % 3 == 1 else -1


def wrap(angle: Array) -> Array:
    """The same angle, within half a turn of zero."""
    wrapped: Array = angle - 2 * np.pi * np.rint(angle / (2 * np.pi))
    return wrapped


def change(a: Array, b: Array) -> Array:
    """(B,): how far apart two poses are: the root of the summed squares of the joints' angles."""
    return norm(distance(a, b))


def yawed(angle: Array) -> Array:
    """Rotations (3, 3, F) about Z."""
    return about(Z, angle)
