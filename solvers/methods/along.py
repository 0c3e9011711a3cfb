"""Lays a chain along a line: from the root outwards, each link ends where the line is one link further on."""

from __future__ import annotations

from math import radians

import numpy as np

from ...maths.polylines import nearest_on
from ...maths.rotations import about, arc, change, to_vector, wrap
from ...maths.vectors import Array, angle_between, apply, dot, multiply, norm, smoothstep, transpose, unapply, unit
from ..chain import Solution, Solver
from ..continuity import RunEnds, sudden
from ..problem import Problem, pose_problem
from ..tree import Goal, Tree, without
from .moves import aim

_LEAD = 0.7  # of a link: how far ahead on the line a joint that is off it heads for
_AS_NEAR = 0.1  # of the chain's length: where the line passes twice, the root stays with its part if that is so near
_ABOUT_FACE = (radians(100), radians(150))  # turned so far from its input pose, the shortest turn starts to spin a link


def lay_along(tree: Tree, point: Array, line: Array, ends: RunEnds | None = None) -> Solution:
    """`point` (3, B) ends the last link, and `line` (3, N, B) is in solve space; a closed one ends on its first point.

    The chain starts where the line is nearest to its root, and goes straight on past the end of an open one.
    Each link turns the shortest way from its input pose, and keeps its roll. With `ends` the batch is a run of frames.
    """
    count, held = point.shape[-1], np.array([limit.fixed for limit in tree.limits])
    rotations, none = tree.rotations.copy(), np.zeros(count, bool)
    if held.all():
        return Solution(rotations, none.astype(int), none, none, Solver.FABRIK)
    size = np.maximum(norm(tree.offsets).sum(0) + norm(point), 1e-30)
    problem = pose_problem(*without(tree, [Goal(len(held) - 1, point, point)], held.tolist()), size, (size, 0.0))
    line = line / size
    drive = norm(np.diff(line)).max(0) * len(held) + change(rotations[..., 1:], rotations[..., :-1])
    turns = problem.bounds.clamp(problem.start)
    cursor, on_line = _start(line, problem.offsets[:, 0], ends is not None)
    line, head, frame = _continued(line), problem.offsets[:, 0], None
    for joint in range(len(problem.parents)):
        rest = problem.rests[:, :, joint] if frame is None else multiply(frame, problem.rests[:, :, joint])
        link = problem.links[:, joint]
        radius = np.maximum(norm(link), np.hypot(norm(on_line - head), _LEAD * norm(link)))
        cursor, on_line = _leaving(line, cursor, head, radius)
        turns[:, :, joint] = aim(problem.bounds, joint, turns[:, :, joint], link, unapply(rest, on_line - head))
        if joint == 0 and ends is not None and problem.bounds.free[0]:
            first = None if ends.first is None else ends.first[:, :, ~held][:, :, :1]
            turns[:, :, 0] = _without_spin(problem, turns[:, :, 0], first, ends.loop and ends.last is None)
        frame = multiply(rest, turns[:, :, joint])
        head = head + apply(frame, link)
    rotations[:, :, ~held] = problem.rotations(turns)
    if ends is not None and ends.loop:
        rotations[..., -1] = rotations[..., 0] if ends.last is None else ends.last
    return Solution(rotations, np.ones(count, int), none, sudden(rotations, drive), Solver.FABRIK)


def _start(line: Array, root: Array, in_order: bool) -> tuple[Array, Array]:
    """The segment (B,) that the root is at, and its nearest point (3, B) on that."""
    points, items = nearest_on(line, root), np.arange(line.shape[-1])
    along = norm(np.diff(line, axis=1)).cumsum(0)
    gaps = norm(points - root[:, None]) + 1e-6 * along  # of equals, the first
    cursor = gaps.argmin(0)
    for frame in items[1:].tolist() if in_order else ():
        near = np.where(np.abs(along[:, frame] - along[cursor[frame - 1], frame]) < 1, gaps[:, frame], np.inf)
        best = int(near.argmin())
        is_dip = 0 < best < len(near) - 1 and np.isfinite(near[best - 1] + near[best + 1])
        if is_dip and near[best] < gaps[cursor[frame], frame] + _AS_NEAR:
            cursor[frame] = best
    return cursor, points[:, cursor, items]


def _continued(line: Array) -> Array:
    """With another lap if it is closed, and then a long way straight on."""
    if np.array_equal(line[:, 0], line[:, -1]):
        line = np.concatenate([line, line[:, 1:]], 1)
    steps = np.diff(line, axis=1)
    last = steps.shape[1] - 1 - (norm(steps)[::-1] > 1e-9).argmax(0)
    onward = unit(steps[:, last, np.arange(len(last))])
    return np.concatenate([line, (line[:, -1] + onward * (10 + 4 * norm(line[:, -1])))[:, None]], 1)


def _leaving(line: Array, cursor: Array, centre: Array, radius: Array) -> tuple[Array, Array]:
    """The segment (B,) from `cursor` on in which the line first leaves a ball, and the point (3, B) where it does."""
    items, count = np.arange(len(cursor)), line.shape[1]
    outside = (norm(line - centre[:, None]) >= radius) & (np.arange(count)[:, None] > cursor)
    outside[-1] = True
    segment = outside.argmax(0) - 1
    start = line[:, segment, items] - centre
    way = unit(line[:, segment + 1, items] - line[:, segment, items])
    ahead = dot(start, way)
    return segment, centre + start + way * (np.sqrt(np.maximum(ahead**2 + radius**2 - dot(start, start), 0)) - ahead)


def _without_spin(problem: Problem, turn: Array, first: Array | None, loop: bool) -> Array:
    """The root's turn (3, 3, F), less the fast roll that shortest turns make where it points back on its input pose."""
    link = unit(problem.links[:, 0])
    way = apply(turn, link)
    about_face = smoothstep(angle_between(way, apply(problem.start[:, :, 0], link)), *_ABOUT_FACE)
    if first is None and not about_face.any():
        return turn
    carried = multiply(arc(way[:, :-1], way[:, 1:]), turn[..., :-1])
    spins = dot(to_vector(multiply(transpose(carried), turn[..., 1:])), link[:, 1:])
    share = np.maximum(about_face[1:], about_face[:-1])
    # What is left over wears off as the link moves on, so a link that holds still does not roll.
    keeps = np.exp(-(1 - share) * angle_between(way[:, :-1], way[:, 1:]) * 2)
    rolls = np.zeros(problem.count)
    if first is not None:
        rolls[0] = dot(to_vector(multiply(transpose(turn[..., :1]), first)), link[:, :1])[0]
    for step, (spin, keep) in enumerate(zip(spins * share, keeps, strict=True)):
        rolls[step + 1] = wrap(rolls[step] - spin) * keep
    if loop:
        rolls -= rolls[-1] * np.linspace(0, 1, len(rolls))
    return multiply(turn, about(link, rolls))
