"""Chains as plain arrays, for tests of the solvers alone."""

import math

import numpy as np

from surefoot.maths.affine import IDENTITY, Affine
from surefoot.maths.batches import widen
from surefoot.maths.rotations import from_quaternion, from_swing_twist, to_quaternion
from surefoot.maths.vectors import Y, identity, multiply
from surefoot.skeleton.bone import Basis, Bone
from surefoot.skeleton.clip import Clip
from surefoot.skeleton.skeleton import Skeleton
from surefoot.solvers.chain import Chain
from surefoot.solvers.limits import FREE, Bounds, Limit
from surefoot.solvers.tree import Goal, Tree, path


def cone(x, z=None, twist=(0, 0)):
    low, high = np.radians([x, twist, z or x]).T
    return Limit(tuple(low), tuple(high))


def hinge(axis, low, high):
    return Limit.hinge(axis, np.radians(low), np.radians(high))


def random_rotations(random, *shape):
    return from_quaternion(random.normal(size=(4, *shape)))


def legal_rotations(limits, shares):
    """Legal rotations (3, 3, J, B) from shares (3, J, B) of each range."""
    bounds = Bounds(limits)
    low, high = np.clip(bounds.low, -2.2, 2.2), np.clip(bounds.high, -2.2, 2.2)
    frames = np.stack([np.eye(3) if limit.frame is None else limit.frame for limit in limits], -1)[..., None]
    turns = from_swing_twist(bounds.project(low + (high - low) * shares)[0])
    return multiply(multiply(frames, turns), frames.swapaxes(0, 1))


def line(limits, count, lengths=None):
    """A straight tree along Y, and its tip in the last joint's frame."""
    joints = len(limits)
    lengths = np.full(joints, 1 / joints) if lengths is None else np.array(lengths, float)
    offsets = np.zeros((3, joints, count))
    offsets[1, 1:] = lengths[:-1, None]
    tree = Tree(path(joints), offsets, identity(joints, count), identity(joints, count), tuple(limits))
    return tree, widen(Y * lengths[-1], count)


def reaching(limits, positions, lengths=None, **extras):
    tree, point = line(limits, positions.shape[1], lengths)
    return Chain(tree, Goal(len(limits) - 1, point, positions), **extras)


def reaching_like(limits, rotations, oriented=False):
    """A straight chain whose goal is where the pose `rotations` puts its tip."""
    tree, point = line(limits, rotations.shape[-1])
    pose, joint = tree.pose(rotations), len(limits) - 1
    position = pose.locate(Goal(joint, point, point))
    return Chain(tree, Goal(joint, point, position, pose.frames[:, :, -1] if oriented else None))


def gaps(chain, solution):
    return np.linalg.norm(chain.tree.pose(solution.rotations).locate(chain.goal) - chain.goal.position, axis=0)


def fork():
    """A trunk of two joints with two arms of two."""
    offsets = np.array([(0, 0, 0), (0, 1, 0), (0.5, 1, 0), (0, 1, 0), (-0.5, 1, 0), (0, 1, 0)], float).T[..., None]
    return Tree((-1, 0, 1, 2, 1, 4), offsets, identity(6, 1), identity(6, 1), (FREE,) * 6)


def skeleton_of(rows):
    """From (name, parent, head, tail), parents first. Every bone's axes are the armature's."""
    heads = {"": np.zeros(3)} | {name: np.array(head, float) for name, _, head, _ in rows}
    return Skeleton(
        Bone(name, parent, tuple(head), tuple(tail), math.dist(head, tail), Affine(identity(1), offset[:, None]))
        for name, parent, head, tail in rows
        for offset in [heads[name] - heads[parent]]
    )


def basis(rotation=None, scale=(1, 1, 1)):
    rotation = identity(1) if rotation is None else rotation
    return Basis(np.zeros((3, 1)), rotation, np.array(scale, float)[:, None], to_quaternion(rotation))


def at_rest(skeleton, count=1):
    return Clip(skeleton, np.arange(float(count)), IDENTITY, dict.fromkeys(skeleton.names, basis()))
