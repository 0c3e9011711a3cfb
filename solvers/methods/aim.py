"""Points an axis of a chain's last joint at a target, with the turn shared among the joints.

The line of sight is led from where it is to the target in a few steps, by heading and then height, as a head turns.
Each step is the least turn within the limits. So a pose depends on its own frame alone, and changes smoothly with it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import pi, radians

import numpy as np

from ...maths.batches import take, widen
from ...maths.rotations import about, change, from_swing_twist, swing_twist_axes, wrap
from ...maths.vectors import (
    Array,
    across,
    angle_about,
    angle_between,
    apply,
    bend_vectors,
    clip,
    cross,
    dot,
    identity,
    multiply,
    norm,
    perpendicular,
    smoothstep,
    transpose,
    unapply,
    unit,
)
from ..blend import made_legal
from ..chain import Options, Solution, Solver
from ..continuity import RunEnds, sudden
from ..finish import fixed_seeds
from ..limits import Limit
from ..problem import Problem, pose_problem
from ..tree import Goal, Pose, Tree, without
from . import dls

_LEADS = 5  # steps in which the line of sight is led to the target
_LEVEL = 0.5  # what a radian of tilt counts beside a radian of aim
_DAMPING = 1.0  # for each radian of miss, so that what is out of range does not make it swing about
_LONGEST_MISS = 0.5  # radians that one step tries to make up
_BEHIND = radians(135)  # further round than this, a face turns back to the front, to meet the target on the other side
_ALL_ROUND = radians(160)  # a neck that turns so far has no need to
_OVERHEAD = radians(15)  # so near straight up or down, a heading means little
_SPARE = 1.3  # a range gives by this factor; pressed against its end, a neck would find more turn by contorting
_FACE_STEPS = 10  # more would only go into such contortions
_NEARLY = (radians(5), radians(25))  # a face gives up being level to mend a miss of the first size, but not the second
_RESTARTS, _BLOCK = 12, 8


@dataclass(frozen=True)
class Aim:
    """The line from `eye` along `axis`, both in the last joint's frame, should pass through `target`. All are (3, B).

    `crown`, at right angles to `axis`, is the joint's own up, and `up` the world's in solve space. Without a crown it
    turns the shortest way, and with `level` it keeps from tilting. A face (`is_face`) does not strain after what it
    cannot see. `ranges` are limits for free joints, which an input pose may exceed. What `is_plumb` goes by the
    world's up however it starts.
    """

    tree: Tree
    eye: Array
    axis: Array
    target: Array
    up: Array
    crown: Array | None = None
    level: bool = True
    is_face: bool = False
    ranges: Mapping[int, Limit] = field(default_factory=dict)
    is_plumb: bool = False


def solve_aim(aim: Aim, options: Options, ends: RunEnds | None = None) -> Solution:
    """With `ends` the batch is a run of frames."""
    count, given = aim.target.shape[-1], aim.tree.rotations
    held, none = np.array([limit.fixed for limit in aim.tree.limits]), np.zeros(count, bool)
    if held.all():
        return Solution(given, none.astype(int), none, none, Solver.DLS)
    tree, homes = _at_home(aim)
    side = perpendicular(aim.axis) if aim.crown is None else cross(aim.axis, aim.crown)
    goals = [Goal(len(held) - 1, aim.eye, aim.target, axis=axis) for axis in (aim.axis, side)]
    size = np.maximum(norm(tree.offsets).sum(0) + norm(aim.eye), 1e-6 * norm(aim.target) + 1e-30)
    problem = pose_problem(*without(tree, goals, held.tolist()), size, (size, options.angle_tolerance))
    x = problem.bounds.project(problem.bounds.coordinates(problem.start))[0]
    way, up = _way(aim, problem, problem.pose(from_swing_twist(x)))
    tilt = 0 * size if aim.level else dot(_sight(problem, problem.pose(problem.start))[2], up)
    level = None if aim.crown is None else (up, tilt)
    most = min(options.iterations, _FACE_STEPS) if aim.is_face else options.iterations
    for point in way:
        problem = replace(problem, goals=[replace(goal, position=point) for goal in problem.goals])
        x = _descend(problem, x, level, 1)[0]
    x, steps = _descend(problem, x, level, most)
    if level is not None and (len(aim.ranges) < len(problem.parents)):
        share = 1 - smoothstep(_miss(problem, x), *_NEARLY) if aim.is_face else 1
        x = x + (_descend(problem, x, None, most)[0] - x) * share
    drive = angle_between(aim.target[:, 1:], aim.target[:, :-1]) + change(given[..., 1:], given[..., :-1])
    finished = none
    if problem.bounds.any and options.use_finish and not aim.is_face:
        finished = _restart(problem, x, options)
        if ends is not None:
            if ends.first is not None:
                first = multiply(transpose(homes[..., :1]), ends.first[..., None])[:, :, ~held]
                x[..., :1] = problem.bounds.coordinates(take(problem, slice(1)).turns(first))
            _carry_on(problem, x, drive, options)
    rotations = given.copy()
    rotations[:, :, ~held] = multiply(homes[:, :, ~held], problem.rotations(from_swing_twist(x)))
    if ends is not None and ends.loop:
        rotations[..., -1] = rotations[..., 0] if ends.last is None else ends.last
    return Solution(rotations, np.full(count, _LEADS + steps), finished, sudden(rotations, drive), Solver.DLS)


def _at_home(aim: Aim) -> tuple[Tree, Array]:
    """The tree with each joint counted from its home (3, 3, J, B), and those homes.

    A free joint's is its input pose. A joint with a range has that moved as far as its input pose is beyond it.
    """
    tree = aim.tree
    ranges = {
        joint: replace(own, low=tuple(np.multiply(own.low, _SPARE)), high=tuple(np.multiply(own.high, _SPARE)))
        for joint, own in aim.ranges.items()
    }
    limits = tuple(ranges.get(joint, limit) for joint, limit in enumerate(tree.limits))
    homes, free = identity(*tree.offsets.shape[1:]), [joint for joint, limit in enumerate(limits) if limit.is_free]
    homes[:, :, free] = tree.rotations[:, :, free]
    if ranged := list(aim.ranges):
        own = tree.rotations[:, :, ranged]
        homes[:, :, ranged] = multiply(own, transpose(made_legal([limits[joint] for joint in ranged], own)))
    start = multiply(transpose(homes), tree.rotations)
    if free and aim.crown is not None:
        # The first free joint is a swivel. It takes what would wind the others up as the target goes round.
        pose = tree.pose(tree.rotations)
        frame = pose.frames[:, :, -1]
        up = _up(apply(frame, aim.crown), aim)
        heading = cross(up, apply(frame, cross(aim.axis, aim.crown)))
        yaw = angle_about(up, heading, aim.target - pose.heads[:, -1] - apply(frame, aim.eye))
        shared = clip(yaw, -_BEHIND, _BEHIND) * _letting_go(yaw, _BEHIND)
        swivel = about(unapply(pose.frames[:, :, free[0]], up), yaw - shared)
        homes[:, :, free[0]] = multiply(homes[:, :, free[0]], swivel)
    return Tree(tree.parents, tree.offsets, multiply(tree.rests, homes), start, limits), homes


def _up(crown: Array, aim: Aim) -> Array:
    """The world's up while the joint's own is near it. On a body that lies or hangs, it is the joint's own."""
    return aim.up if aim.is_plumb else unit(crown + (aim.up - crown) * smoothstep(dot(crown, aim.up), 0.2, 0.7))


def _letting_go(yaw: Array, start: Array | float) -> Array:
    """1 up to `start` radians either way, and then easing down to 0 straight behind."""
    return np.asarray(np.sin(pi / 2 * clip((pi - np.abs(yaw)) / (pi - start), 0, 1)))


def _sight(problem: Problem, pose: Pose) -> tuple[Array, Array, Array]:
    """The eye, the way it looks, and its side, in solve space."""
    ahead, side = (apply(pose.frames[:, :, -1], np.asarray(goal.axis)) for goal in problem.goals)
    return pose.locate(problem.goals[0]), ahead, side


def _way(aim: Aim, problem: Problem, pose: Pose) -> tuple[list[Array], Array]:
    """Points (3, B) to look at one after another, and the up that they go by. They never pass behind the rest pose."""
    eye, ahead, side = _sight(problem, pose)
    to_target, shares = problem.goals[0].position - eye, np.arange(1, _LEADS + 1) / _LEADS
    sight, far = unit(to_target, ahead), np.maximum(norm(to_target), 1e-6)
    if aim.crown is None:
        axis, angle = unit(cross(ahead, sight), side), angle_between(ahead, sight)
        return [eye + far * apply(about(axis, angle * share), ahead) for share in shares], aim.up
    rest = problem.pose(None)
    _, rest_ahead, rest_side = _sight(problem, rest)
    up = _up(cross(rest_side, rest_ahead), aim)
    front, heading = unit(cross(up, rest_side)), unit(cross(up, side))
    start = np.array([angle_about(up, front, heading), np.arctan2(dot(ahead, up), dot(ahead, heading))])
    yaw, pitch = angle_about(up, front, sight), np.arctan2(dot(sight, up), norm(across(sight, up)))
    if aim.is_face:
        wide, high = (_range_about(aim, problem, rest, axis) for axis in (up, rest_side))
        kept = np.where(wide < _ALL_ROUND, _letting_go(yaw, clip(wide, _BEHIND, _ALL_ROUND)), 1)
        yaw = clip(yaw, -wide, wide) * kept * smoothstep(pi / 2 - np.abs(pitch), 0, _OVERHEAD)
        middle = np.arctan2(dot(rest_ahead, up), dot(rest_ahead, front))
        pitch = middle + clip(pitch - middle, -high, high) * (1 - (1 - kept) * np.cos(pitch))
    elif problem.bounds.free.any():
        yaw = start[0] + wrap(yaw - start[0])
    way = []
    for share in shares:
        turn, lift = start + (np.array([yaw, pitch]) - start) * share
        way.append(eye + far * (apply(about(up, turn), front) * np.cos(lift) + up * np.sin(lift)))
    return way, up


def _range_about(aim: Aim, problem: Problem, rest: Pose, axis: Array) -> Array:
    """(B,): about how far all the joints together can turn round `axis` (3, B), and rather more than less."""
    widths = np.minimum(np.maximum(-problem.bounds.low, problem.bounds.high), pi)
    moving = [joint for joint, limit in enumerate(aim.tree.limits) if not limit.fixed]
    widths[:, [moving.index(joint) for joint in aim.ranges]] /= _SPARE
    return np.asarray(norm(unapply(rest.frames, axis[:, None]) * widths).sum(0))


def _miss(problem: Problem, x: Array) -> Array:
    eye, ahead, _ = _sight(problem, problem.pose(from_swing_twist(x)))
    return angle_between(ahead, problem.goals[0].position - eye)


def _descend(problem: Problem, x: Array, level: tuple[Array, Array] | None, steps: int) -> tuple[Array, int]:
    """From the coordinates `x` (3, J, B). `level` is an up, and the sine of the tilt from it that should be kept."""
    for step in range(steps):
        pose = problem.pose(from_swing_twist(x))
        eye, ahead, side = _sight(problem, pose)
        to_target = problem.goals[0].position - eye
        sight, levers = unit(to_target, ahead), eye[:, None] - pose.heads
        miss = bend_vectors(ahead, sight)
        miss *= _LONGEST_MISS / np.maximum(norm(miss), _LONGEST_MISS)
        rows = [side, cross(ahead, side)]
        residual = [dot(miss, row) for row in rows]
        # A turn moves the eye too, and so the direction in which the target is seen.
        nearness = np.maximum(dot(ahead, sight), 0) / np.maximum(norm(to_target), 0.05)
        gains = [row[:, None] + cross(levers, (cross(row, sight) * nearness)[:, None]) for row in rows]
        if level is not None:
            residual.append(_LEVEL * (level[1] - dot(side, level[0])))
            gains.append(_LEVEL * cross(side, level[0])[:, None] + 0 * levers)
        axes = multiply(pose.frames, swing_twist_axes(x))
        linear = dls.Linear(x, np.array(residual), np.einsum("aijn,icjn->acjn", np.array(gains), axes))
        x, before = dls.step(problem.bounds, linear, _DAMPING * norm(linear.residual) + 1e-5)[0], x
        if np.abs(x - before).max() < 0.05 * problem.tolerances[1, 0]:
            return x, step + 1
    return x, steps


def _restart(problem: Problem, x: Array, options: Options) -> Array:
    """Where limits stopped a machine, try other ways round. Changes `x`, and returns (B,) where it did."""
    miss, better = _miss(problem, x), np.zeros(problem.count, bool)
    stuck = np.flatnonzero(miss > options.angle_tolerance)
    if not len(stuck):
        return better
    spread = take(problem, stuck.repeat(_RESTARTS))
    seeds = np.tile(problem.bounds.coordinates(fixed_seeds(problem.bounds, _RESTARTS, 0)), len(stuck))
    found = _descend(spread, seeds, None, options.iterations)[0]
    misses = _miss(spread, found)
    ranks = np.maximum(misses, options.angle_tolerance) + 1e-4 * change(from_swing_twist(found), spread.start)
    best = ranks.reshape(-1, _RESTARTS).argmin(1) + _RESTARTS * np.arange(len(stuck))
    better[stuck] = misses[best] < np.maximum(miss[stuck] - 2e-3, options.angle_tolerance)
    x[..., better] = found[..., best[better[stuck]]]
    return better


def _carry_on(problem: Problem, x: Array, drive: Array, options: Options) -> None:
    """At each jump, go on from the pose before it for as long as that aims as well. Changes `x`."""
    allowed, frame = _miss(problem, x) + options.angle_tolerance / 2, 0
    jumps = sudden(from_swing_twist(x), drive)
    while jumps[frame + 1 :].any():
        frame += 1 + int(jumps[frame + 1 :].argmax())
        part = take(problem, slice(frame, frame + _BLOCK))
        block = slice(frame, frame + part.count)
        carried = _descend(part, widen(x[..., frame - 1, None], part.count), None, options.iterations)[0]
        poses = from_swing_twist(np.concatenate([x[..., frame - 1, None], carried], 2))
        is_good = (_miss(part, carried) <= allowed[block]) & ~sudden(poses, drive[frame - 1 : block.stop - 1])[1:]
        good = int(is_good.cumprod().sum())
        if good:
            x[..., frame : frame + good] = carried[..., :good]
            frame += good - 1
            jumps[frame : frame + 2] = sudden(from_swing_twist(x[..., frame : frame + 2]), drive[frame : frame + 1])
