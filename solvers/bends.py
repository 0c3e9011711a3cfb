"""Reads how a chain bends: which joints only ride along, where its knee is, and which way that goes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import radians

import numpy as np

from ..maths.batches import take, widen
from ..maths.rotations import about, arc, wrap
from ..maths.vectors import (
    Array,
    Y,
    across,
    angle_about,
    angle_between,
    apply,
    bend_vectors,
    cross,
    dot,
    from_columns,
    multiply,
    norm,
    perpendicular,
    smoothstep,
    transpose,
    unapply,
    unit,
)
from .chain import Chain, Solver
from .limits import Limit
from .tree import Goal, Tree, without

_CLEAR = radians(8)  # a smaller bend may be an accident of modelling, or an overstretched knee
_SLIGHT = radians(0.5)
_LONGEST_LIMB = 6  # joints; longer chains are tails and spines, whose straight joints do bend


@dataclass(frozen=True)
class BendLayout:
    """held (J): joints that keep their input rotation. The rest count the other joints only.

    links: how many lead to the tip or, with an orientation goal, to the last joint.
    knee: the joint of the first bend; normal (3, 1): that bend's axis, in the knee's rest frame.
    hinted: the rig or a pole chose the normal. one_way: the knee cannot bend against it.
    weights: how much each joint counts in the bend that faces the pole.
    source: the single pose whose own bend gave the normal, if there is one.
    """

    held: tuple[bool, ...]
    links: int = 0
    knee: int = 0
    normal: Array | None = None
    hinted: bool = False
    one_way: bool = False
    weights: tuple[float, ...] = ()
    source: Array | None = None


def read_bend_layout(chain: Chain, solver: Solver, guess_twist: bool = True) -> BendLayout:
    """One layout for the whole batch, so that a knee cannot change sides between frames."""
    count = chain.goal.point.shape[-1]
    if count > 64:
        chain = take(chain, np.linspace(0, count - 1, 64).astype(int))
    held = _held_joints(chain, solver, guess_twist)
    if all(held):
        return BendLayout(held)
    tree, (goal,) = without(chain.tree, [chain.goal], held)
    links = len(tree.parents) - (goal.orientation is not None)
    if links < 2:
        return BendLayout(held, links)
    incoming, outgoing = _joint_links(tree, goal, links)
    posed = apply(tree.rotations[:, :, 1:links], outgoing)
    bends = bend_vectors(incoming, posed)
    widest = norm(bends).max(-1)
    knee = 1 + int((widest >= min(_CLEAR, 0.999 * widest.max())).argmax()) if widest.max() > _SLIGHT else 1
    along, lower = unit(incoming[:, knee - 1, :1]), outgoing[:, knee - 1, :1]
    normal, one_way = _limit_normal(tree.limits[knee], along, lower)
    hinted = True
    if normal is None or not one_way:
        joint = [joint for joint, still in enumerate(held) if not still][knee]
        found, hinted = next(_bend_evidence(chain, tree, (knee, joint), (along, lower), bends[:, knee - 1]))
        normal = found if normal is None else normal * (1 if dot(normal, found)[0] >= 0 else -1)
    one_way = links == 2 and (one_way or tree.limits[1].is_free)
    weights = (0.0,) * links if one_way else _bend_weights(tree, goal, links)
    own = count == 1 and widest[knee - 1] >= _CLEAR and tree.limits[knee].is_free
    return BendLayout(held, links, knee, normal, hinted, one_way, weights, tree.rotations if own else None)


def _joint_links(tree: Tree, goal: Goal, links: int) -> tuple[Array, Array]:
    """For joints 1 to links - 1: the link that arrives, in the rest frame, and the one that leaves, in its own."""
    ends = np.concatenate([tree.offsets[:, 1:], goal.point[:, None]], 1)
    return unapply(tree.rests[:, :, 1:links], ends[:, : links - 1]), ends[:, 1:links]


def _held_joints(chain: Chain, solver: Solver, guess_twist: bool) -> tuple[bool, ...]:
    limits, joints = chain.tree.limits, len(chain.tree.parents)
    lengths = norm(chain.links[..., 0])
    free = [limit.is_free for limit in limits]
    held = [limit.fixed for limit in limits]
    # A fixed joint is part of the link before it, so the last joint that can turn meets an orientation goal.
    turning = [joint for joint in range(joints) if not held[joint]]
    links = turning[-1] if turning and chain.goal.orientation is not None else joints
    for joint in turning:
        # A free joint at the same place can do all that this one can, and at the tip there is nothing to move.
        next_free = next((later for later in range(joint + 1, joints) if free[later]), joints)
        doubled = lengths[joint:next_free].sum() < 1e-5 * lengths.sum()
        twists = free[joint] and joint > 0 and joint in chain.hints.twist_joints
        held[joint] |= joint < links and (doubled or twists)
    inner = [joint for joint in range(links) if not held[joint]][1:]
    forced = solver == Solver.TWO_BONE
    if len(inner) > 1 and (forced or (guess_twist and links <= _LONGEST_LIMB and not chain.pulls)):
        knee = _only_knee(take(chain, slice(1)), held, forced)
        if knee is not None and (forced or all(free[joint] for joint in inner if joint != inner[knee])):
            for joint in inner:
                held[joint] = joint != inner[knee]
    return tuple(held)


def _only_knee(chain: Chain, held: list[bool], forced: bool) -> int | None:
    """Among the inner joints, the knee of a limb whose other joints lie along its thigh and shin at rest."""
    tree, (goal,) = without(chain.tree, [chain.goal], held)
    incoming, outgoing = _joint_links(tree, goal, len(tree.parents) - (goal.orientation is not None))
    bends, lengths = angle_between(incoming, outgoing)[:, 0], norm(incoming)[:, 0]
    off_middle = np.abs(lengths.cumsum() / max(lengths.sum() + norm(outgoing)[-1, 0], 1e-30) - 0.5)
    knee = int(bends.argmax() if bends.max() > _SLIGHT else off_middle.argmin())
    if bends.max() > _SLIGHT:
        sure = np.sort(bends)[-2] < min(_SLIGHT, bends[knee] / 5) and off_middle[knee] < 0.2
    else:  # all straight: only a thigh in two halves over a whole shin is plain enough
        sure = len(bends) == 2 and knee == 1 and off_middle[knee] < 0.08
    return knee if sure or forced else None


def _limit_normal(limit: Limit, along: Array, lower: Array) -> tuple[Array | None, bool]:
    """The axis that a limit lets the joint bend about, and whether it clearly prefers this direction."""
    if limit.is_free:
        return None, False
    frame = np.eye(3) if limit.frame is None else limit.frame
    low, high = np.clip(limit.low, -np.pi, np.pi), np.clip(limit.high, -np.pi, np.pi)
    if limit.is_hinge:
        axis = frame @ Y
        if min(norm(across(unit(link), axis))[0] for link in (along, lower)) < 0.1:
            return None, False  # it twists the link and bends nothing
        middle = float(wrap(angle_about(axis, along, lower) + (limit.low[1] + limit.high[1]) / 2)[0])
        width = limit.high[1] - limit.low[1]
        return axis * np.copysign(1, middle), abs(middle) > 0.2 * width and width < 6
    middle_swing = (low + high) * (0.5, 0, 0.5)
    if np.linalg.norm(middle_swing) > 0.2 * (high - low)[::2].max():
        return unit(across(frame @ middle_swing[:, None], along), perpendicular(along)), True
    return None, False


def _bend_evidence(
    chain: Chain, tree: Tree, knee: tuple[int, int], links: tuple[Array, Array], bends: Array
) -> Iterator[tuple[Array, bool]]:
    """Normals that the knee might bend about, best evidence first, and whether each is more than a guess.

    `knee` is its index in `tree` and in the chain; `bends` (3, B) are its bend vectors in the input pose.
    """
    along, lower = links

    def dominant(vectors: Array) -> Array:
        if vectors.shape[1] == 1:
            return unit(vectors)
        sizes = norm(vectors)
        widest = vectors[:, sizes.argmax(), None]
        return unit(across((vectors * sizes).sum(1, keepdims=True) + 1e-3 * sizes.max() * widest, along))

    def exact(normal: Array) -> Array:
        """A slight bend that agrees gives the precise axis."""
        slight = norm(bends).max() > _SLIGHT and dot(dominant(bends), normal)[0] > 0.7
        return dominant(bends) if slight else normal

    if norm(bends).max() >= _CLEAR:
        yield dominant(bends), True
    elsewhere = chain.hints.animation(knee[1])
    for leaving in ([] if elsewhere is None else [apply(elsewhere, lower)]) + [lower]:
        vectors = bend_vectors(along, leaving)
        if norm(vectors).max() >= _CLEAR:
            yield exact(dominant(vectors)), True
    toe = chain.hints.toe()
    if toe is not None:
        toe = toe[:, None]
        for joint in range(len(chain.tree.parents) - 1, knee[1], -1):
            toe = apply(chain.tree.rests[:, :, joint, :1], toe)
        forwards = across(unit(toe), along)
        if norm(forwards)[0] > 0.5:
            yield exact(unit(cross(forwards, along))), True
    if norm(bends).max() > _SLIGHT:
        yield dominant(bends), True
    if chain.pole is not None:  # the axis that needs the least roll
        pose, root = tree.pose(tree.rotations), tree.offsets[:, 0]
        frame = multiply(pose.frames[:, :, knee[0] - 1], tree.rests[:, :, knee[0]])
        line = unit(chain.goal.position - root)
        wanted = apply(about(line, chain.pole_offset + np.zeros(line.shape[1])), cross(chain.pole - root, line))
        swung = multiply(arc(apply(frame, along), line), frame)
        if norm(wanted).max() > 1e-6 * norm(chain.pole - root).max():
            yield unit(dominant(unit(unapply(swung, wanted))), perpendicular(along)), True
    yield perpendicular(along), False


def _bend_weights(tree: Tree, goal: Goal, links: int) -> tuple[float, ...]:
    """Equal weights on the joints up to where the chain first bends back the other way."""
    pose = tree.pose(tree.rotations)
    points = np.concatenate([pose.heads, pose.locate(goal)[:, None]], 1)[:, : links + 1]
    steps = np.diff(points, axis=1)
    bends = bend_vectors(steps[:, :-1], steps[:, 1:])
    bends = bends[..., norm(bends).sum(0).argmax()]
    clear = norm(bends) > max(_SLIGHT, 0.25 * norm(bends).max())
    back = clear & (dot(bends, bends[:, clear.argmax(), None]) < 0)
    count = int(back.argmax()) if back.any() else links - 1
    return (0.0, *[1 / count] * count, *[0.0] * (links - 1 - count))


def knee_axes(tree: Tree, goal: Goal, layout: BendLayout) -> Array:
    """(3, B): the bend's axis on each item: the input pose's own where it is clear, else the layout's."""
    assert layout.normal is not None
    knee = layout.knee
    if tree.limits[knee].is_hinge or layout.source is tree.rotations:
        return widen(layout.normal, goal.point.shape[-1])
    incoming, outgoing = (link[:, knee - 1] for link in _joint_links(tree, goal, knee + 1))
    along, bend = unit(incoming), bend_vectors(incoming, apply(tree.rotations[:, :, knee], outgoing))
    own = unit(bend)
    agreement = dot(own, layout.normal)
    trust = smoothstep(norm(bend), _CLEAR / 4, _CLEAR) * smoothstep(np.abs(agreement), 0.4, 0.7)
    return unit(across(layout.normal * (1 - trust) + own * np.copysign(trust, agreement), along))


def in_plane(tree: Tree, goal: Goal, axis: Array) -> Array:
    """The knee's rotation (3, 3, B) without any part of its bend that is not about `axis`."""
    rotation = tree.rotations[:, :, 1]
    lower = apply(rotation, tree.offsets[:, 2] if len(tree.parents) > 2 else goal.point)
    if (np.abs(dot(lower, axis)) <= 1e-9 * norm(lower)).all():
        return rotation
    return multiply(arc(lower, across(lower, axis) + 1e-6 * cross(axis, perpendicular(axis)) * norm(lower)), rotation)


def as_hinge(tree: Tree, goal: Goal, axis: Array) -> tuple[Array, Array]:
    """`before` and `after` that make a limb's knee a hinge about `axis`, straight at 0 and folded at pi."""
    incoming, outgoing = (link[:, 0] for link in _joint_links(tree, goal, 2))
    along, rotation = unit(incoming), tree.rotations[:, :, 1]
    opened = multiply(about(axis, -angle_about(axis, along, apply(rotation, outgoing))), rotation)
    straight = multiply(arc(apply(opened, outgoing), along), opened)
    before = from_columns(along, axis, cross(along, axis))
    return before, multiply(transpose(before), straight)
