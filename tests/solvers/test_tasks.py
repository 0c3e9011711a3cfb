"""Each task's Jacobian against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from arrays import cone, fork, random_rotations, reaching_like

from surefoot.maths.rotations import from_swing_twist
from surefoot.maths.vectors import X, Y, Z, identity
from surefoot.solvers.bends import read_bend_layout
from surefoot.solvers.chain import Options, Solver
from surefoot.solvers.limits import FREE
from surefoot.solvers.methods import dls
from surefoot.solvers.obstacles import Obstacle
from surefoot.solvers.prepare import prepare
from surefoot.solvers.problem import pose_problem
from surefoot.solvers.tasks import OrientationTask, ReachTask, moved_by, stacked_jacobian
from surefoot.solvers.tree import Goal, Tree, path


def test_the_jacobian_matches_finite_differences():
    random = np.random.default_rng(4)
    chain = reaching_like([cone((-90, 90), twist=(-90, 90))] * 5, random_rotations(random, 5, 4), oriented=True)
    chain = replace(chain, pole=random.normal(size=(3, 4)))
    problem = prepare(chain, Options(Solver.DLS), read_bend_layout(chain, Solver.DLS))
    x, weights = random.uniform(-0.8, 0.8, (3, 5, 4)), dls.Weights(0, 1)

    def achieved(x):
        pose = problem.pose(from_swing_twist(x))
        return np.concatenate([pose.locate(problem.goals[0]), -problem.poles[0].error(pose)[None]])

    rates = stacked_jacobian(dls.tasks_of(problem, weights), x, problem.pose(from_swing_twist(x)))
    for axis, joint in np.ndindex(3, 5):
        nudge = np.zeros(x.shape)
        nudge[axis, joint] = 1e-7
        assert np.allclose((achieved(x + nudge) - achieved(x)) / 1e-7, rates[:, axis, joint], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("is_floor", [False, True])
def test_the_rate_of_a_depth_matches_finite_differences(is_floor):
    tree = Tree(path(3), Y[:, None].repeat(3, 1), identity(3, 1), identity(3, 1), (FREE,) * 3)
    obstacle = Obstacle(np.array([[0.4], [2], [0.3]]), Z, np.full((3, 1), 2.0), is_floor)
    problem = replace(pose_problem(tree, [Goal(2, Y, Y)], np.ones(1), (1e-4, 1e-3)), obstacles=[obstacle])

    def depth(x):
        return obstacle.overlap(problem.pose(from_swing_twist(x)).points(problem.goals[0]))[0]

    x, way = np.random.default_rng(3).normal(0, 0.4, (2, 3, 3, 1))
    rates = stacked_jacobian(dls.tasks_of(problem, dls.Weights(obstacle=1)), x, problem.pose(from_swing_twist(x)))[3:]
    change = (depth(x - 1e-6 * way) - depth(x + 1e-6 * way)) / 2e-6
    assert np.abs(change).max() > 0.05 and np.allclose((rates * way).sum((1, 2)), change, atol=1e-6)


def orientation(tree, pose, axis=None):
    return OrientationTask(Goal(3, Y, Y, pose.frames[:, :, 3], axis), moved_by(tree.parents, 3), 0.3)


def aim(tree, pose):
    return orientation(tree, pose, Y)


def reach(tree, pose):
    """An exact goal, a shell that is missed, and one that is met."""
    shells = (None, np.array([[0.0], [1.0]]), np.array([[0.0], [99.0]]))
    goals = [Goal(joint, Y, X * 9, shell=shell) for joint, shell in zip((3, 5, 2), shells)]
    return ReachTask.of(goals, tree.parents, np.array([[1.0], [2.0], [1.0]]), np.full((3, 1), np.inf))


@pytest.mark.parametrize("make", [orientation, aim, reach])
def test_tasks_on_a_tree_match_finite_differences(make):
    tree, (x, way) = fork(), np.random.default_rng(5).normal(0, 0.4, (2, 3, 6, 1))
    pose = tree.pose(from_swing_twist(x))
    task = make(tree, pose)
    before, after = (task.miss(tree.pose(from_swing_twist(x + side * 1e-6 * way))).residual for side in (-1, 1))
    made_up, rates = (before - after) / 2e-6, (stacked_jacobian([task], x, pose) * way).sum((1, 2))
    if make is reach:  # only the motion along the way to a shell counts
        towards, rates = task.gaps(pose)[1][:, 1], rates.reshape(3, 3, 1)
        made_up = made_up.reshape(3, 3, 1)
        made_up[:, 1] = towards * (made_up[:, 1] * towards).sum(0)
    assert np.abs(made_up).max() > 0.05 and np.allclose(rates, made_up, atol=1e-5)
