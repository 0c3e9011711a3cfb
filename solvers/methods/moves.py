"""Moves that the chain solvers share: aim a joint, follow points, face the pole, leave a straight pose."""

import numpy as np

from ...maths.rotations import about, arc, from_swing_twist, from_vector, to_vector
from ...maths.vectors import (
    Array,
    across,
    angle_about,
    apply,
    bend_vectors,
    clip,
    cross,
    dot,
    multiply,
    norm,
    perpendicular,
    smoothstep,
    transpose,
    unapply,
    unit,
)
from ..limits import Bounds
from ..problem import Problem, missing_rotation
from ..tree import Pose

_STRAIGHT = 0.15  # radians of arc below which a chain cannot tell which way to bend


def aim(bounds: Bounds, joint: int, turn: Array, link: Array, wanted: Array) -> Array:
    """The legal turn near `turn` that points `link`, in the joint's frame, along `wanted`, in its rest frame."""
    now = apply(turn, link)
    if bounds.hinge[joint]:
        x = bounds.coordinates(turn, joint)
        sine, cosine = now[2] * wanted[0] - now[0] * wanted[2], now[0] * wanted[0] + now[2] * wanted[2]
        x[1] += np.arctan2(sine, cosine + 1e-14) * bounds.mobility[1, joint]
        return from_swing_twist(clip(x, bounds.low[:, joint], bounds.high[:, joint]))
    change = arc(now, wanted)
    if bounds.stiff:
        change = from_vector(to_vector(change) * (1 - np.array(bounds.limits[joint].stiffness))[:, None])
    return bounds.clamp_joint(multiply(change, turn), joint)


def follow(problem: Problem, turns: Array, points: Array) -> Array:
    """From the root outwards, aim each link at its point (3, J, B) as far as its limit lets it."""
    turns, head, frame = turns.copy(), problem.offsets[:, 0], None
    last = len(problem.parents) - 1
    for joint in range(last + 1):
        rest = problem.rests[:, :, joint] if frame is None else multiply(frame, problem.rests[:, :, joint])
        link = problem.links[:, joint]
        turn = aim(problem.bounds, joint, turns[:, :, joint], link, unapply(rest, points[:, joint] - head))
        if joint < last and problem.bounds.hinge[joint + 1]:
            # A hinge cannot leave its plane, so this joint brings the plane to the hinge's point.
            beyond, below = unapply(rest, points[:, joint + 1] - head), problem.rests[:, :, joint + 1]
            next_link, wanted = problem.links[:, joint + 1], unapply(below, unapply(turn, beyond) - link)
            hinge = aim(problem.bounds, joint + 1, turns[:, :, joint + 1], next_link, wanted)
            turn = aim(problem.bounds, joint, turn, link + apply(below, apply(hinge, next_link)), beyond)
        turns[:, :, joint], frame = turn, multiply(rest, turn)
        head = head + apply(frame, link)
    return turns


def link_ends(problem: Problem, pose: Pose) -> Array:
    return np.concatenate([pose.heads[:, 1:], pose.locate(problem.goals[0])[:, None]], 1)


def facing(problem: Problem, chord: Array, bend: Array | None) -> Array:
    """The rotation that lays `chord` on the line to the goal and, with a pole, turns `bend` to face it."""
    if bend is None or not problem.poles:
        return arc(chord, problem.to_goal)
    pole = problem.poles[0]
    swing = arc(chord, pole.line)
    roll = angle_about(pole.line, apply(swing, bend), pole.side) * pole.active
    return multiply(about(pole.line, roll), swing)


def face_pole(problem: Problem, turns: Array, pose: Pose) -> Array:
    chord = unit(pose.locate(problem.goals[0]) - problem.offsets[:, 0], problem.poles[0].line)
    return _swing_whole(problem, turns, pose, facing(problem, chord, problem.poles[0].bend(pose, chord)))


def _swing_whole(problem: Problem, turns: Array, pose: Pose, rotation: Array) -> Array:
    """Turn the whole chain at its root. What the root may not do, the other joints try."""
    wish = multiply(transpose(problem.rests[:, :, 0]), multiply(rotation, pose.frames[:, :, 0]))
    turns, root = turns.copy(), problem.offsets[:, :1]
    turns[:, :, 0] = problem.bounds.clamp_joint(wish, 0)
    if problem.bounds.free[0]:
        return turns
    return follow(problem, turns, root + apply(rotation[:, :, None], link_ends(problem, pose) - root))


def pull_joints(problem: Problem, turns: Array, strength: float) -> Array:
    """Draw each joint that has a pole of its own towards it, and its neighbours less."""
    pose = problem.pose(turns)
    ends, joints = link_ends(problem, pose), len(problem.parents)
    for goal in problem.goals[1:]:
        gap = goal.position - pose.locate(goal)
        falloff = np.interp(np.arange(1, joints + 1), [0, goal.joint + 1, joints + 1e-9], [0, 1, 0])
        ends = ends + (gap * strength / np.maximum(1, 2 * norm(gap)))[:, None] * falloff[:, None]
    return follow(problem, turns, ends)


def unstraighten(problem: Problem, turns: Array, pose: Pose) -> Array | None:
    """Bend straight chains whose goal is nearer than their tip, as no solver can leave that pose. None if none is."""
    joints = len(problem.parents)
    chord = pose.locate(problem.goals[0]) - problem.offsets[:, 0]
    has = _arc_angle(norm(chord) / problem.reach)
    if joints < 2 or has.min() >= _STRAIGHT or problem.normal is None:
        return None
    line, needs = unit(chord), _arc_angle(norm(problem.to_goal) / problem.reach)
    angle = clip(needs - has, 0, 1.5) * clip(1 - has / _STRAIGHT, 0, 1)
    if not problem.hinted:  # a goal off to one side says which way by itself
        angle *= clip(2 - norm(across(problem.to_goal, line)) / 0.005, 0, 1)
    if angle.max() < 1e-6:
        return None
    normal = apply(pose.frames[:, :, 0], problem.normal)
    for pole in problem.poles:
        normal = np.where(pole.active, cross(pole.side, pole.line), normal)
    normal = unit(across(normal, line), perpendicular(line))
    shares = np.full((joints, 1), 1 / joints)
    shares[0] = -(joints - 1) / joints / 2  # the root turns back, so the chord stays
    return problem.bounds.clamp(multiply(turns, about(unapply(pose.frames, normal[:, None]), shares * angle)))


def curl(problem: Problem, turns: Array) -> Array:
    """Deepen or flatten the bends that the chain has, all in proportion, until it about spans the way to its goal.

    Left to buckle by itself, a chain picks a side by the smallest offset of its goal, and flips as that passes.
    """
    if len(problem.parents) < 2:
        return turns
    root, before = problem.offsets[:, 0], problem.pose(turns)
    chord = before.locate(problem.goals[0]) - root
    has, needs = (_arc_angle(norm(span) / problem.reach) for span in (chord, problem.to_goal))
    weight = smoothstep(has, 0.02, _STRAIGHT)
    more = (np.minimum(needs, np.maximum(has, 4)) / np.maximum(has, 1e-6) - 1) * weight
    if not more.any():
        return turns
    arriving = unapply(problem.rests[:, :, 1:], problem.links[:, :-1])
    bends = bend_vectors(arriving, apply(turns[:, :, 1:], problem.links[:, 1:]))
    bends *= np.minimum(more, 1.2 / np.maximum(norm(bends).max(0), 1e-9)) * problem.bounds.mobility[:, 1:].max(0)
    turns = turns.copy()
    turns[:, :, 1:] = multiply(from_vector(bends), turns[:, :, 1:])
    turns = problem.bounds.clamp(turns)
    # A goal on the outside of the bend would draw it flat and over to the other side, so the root leans towards it.
    line, heading = unit(chord), unit(problem.to_goal)
    outside = unit(across((before.heads - root[:, None]).sum(1), line))
    aside, over = across(heading, line), dot(heading, outside)
    lean = 0.65 * aside + 0.2 * outside * (np.hypot(over, 0.3 * norm(aside)) + over)
    wanted = line + lean * weight / np.maximum(dot(heading, line), 0.5)
    if len(problem.parents) == 2:  # a limb has no joint to share the swing with
        wanted = line + (heading - line) * weight
    curled = problem.pose(turns)
    return _swing_whole(problem, turns, curled, arc(curled.locate(problem.goals[0]) - root, wanted))


def straighten(problem: Problem, turns: Array) -> Array:
    """Flatten the chain towards the line to its goal until it is about long enough; fully if it cannot be."""
    root, line = problem.offsets[:, 0], unit(problem.to_goal)
    chord = norm(problem.pose(turns).locate(problem.goals[0]) - root)
    far = (root + 1e6 * line)[:, None].repeat(len(problem.parents), 1)
    straight = turns
    for _ in range(4 if problem.bounds.stiff else 1):
        straight = follow(problem, straight, far)
    slack = np.maximum(problem.reach - norm(problem.to_goal), 0) / np.maximum(problem.reach - chord, 1e-12)
    return problem.bounds.blend(straight, turns, np.sqrt(np.minimum(slack, 1)))


def orient_tip(problem: Problem, turns: Array) -> Array:
    """Give the last joint the goal's orientation, as far as its limit lets it."""
    last, frame = len(problem.parents) - 1, problem.pose(turns).frames[:, :, -1]
    change = multiply(transpose(frame), multiply(missing_rotation(problem.goals[0], frame), frame))
    turns = turns.copy()
    turns[:, :, last] = problem.bounds.clamp_joint(multiply(turns[:, :, last], change), last)
    return turns


def steer(problem: Problem, turns: Array, pose: Pose, poles: bool = True) -> tuple[Array, Pose]:
    """Face the pole and leave a straight pose, ready for a solver's next step."""
    if problem.poles and poles:
        turns = face_pole(problem, turns, pose)
        pose = problem.pose(turns)
    bent = unstraighten(problem, turns, pose)
    return (turns, pose) if bent is None else (bent, problem.pose(bent))


def _arc_angle(chord: Array) -> Array:
    """Roughly the angle of a circular arc of length 1 with this chord."""
    angle: Array = np.sqrt(24 * np.maximum(1 - chord, 0))
    return angle
