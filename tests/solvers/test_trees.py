"""Several goals on one tree."""

from dataclasses import replace

import numpy as np
from arrays import fork

from surefoot.maths.vectors import X, Y, Z, norm
from surefoot.solvers.solve import Leeway, solve_tree
from surefoot.solvers.tree import Goal

SIZE = np.array([4.0])


def test_a_tree_meets_two_goals_at_once():
    tree, goals = fork(), [Goal(3, Y, X * 1.5 + Y * 2.5 + Z), Goal(5, Y, -X + Y * 3 + Z * 0.5)]
    pose = tree.pose(solve_tree(tree, goals, Leeway(SIZE)).rotations)
    assert max(norm(pose.locate(goal) - goal.position)[0] for goal in goals) < 1e-3


def test_weights_settle_a_dispute_and_a_moving_root_ends_one():
    tree, goals = fork(), [Goal(3, Y, X * 5, weight=3), Goal(5, Y, -X * 5)]
    pose = tree.pose(solve_tree(tree, goals, Leeway(SIZE)).rotations)
    heavy, light = (norm(pose.locate(goal) - goal.position)[0] for goal in goals)
    assert heavy < light / 2
    far = [Goal(3, Y, X + Y * 9), Goal(5, Y, -X + Y * 9)]
    solution = solve_tree(tree, far, Leeway(SIZE, root_mobility=1))
    assert norm(tree.pose(solution.rotations).locate(far[0]) + solution.shift - far[0].position)[0] < 1e-3


def test_a_shell_is_met_at_its_edge_and_a_soft_goal_gives_way():
    tree = fork()
    shell, soft = Goal(2, 0 * Y, X * 3, shell=np.array([[0.0], [2.0]])), Goal(5, Y, -X * 9, soft=True)
    for goals, least in (([shell], 2 - 1e-3), ([shell, soft], 1.9)):
        pose = tree.pose(solve_tree(tree, goals, Leeway(SIZE)).rotations)
        assert least < norm(pose.locate(shell) - shell.position)[0] < 2 + 1e-3
    assert not solve_tree(tree, [replace(shell, shell=np.array([[0.0], [9.0]]))], Leeway(SIZE)).iterations.any()
