"""The solvers on arrays: invariants, solve rates and each one's character."""

from dataclasses import replace

import numpy as np
import pytest
from arrays import cone, gaps, hinge, legal_rotations, line, random_rotations, reaching, reaching_like
from hypothesis import given
from hypothesis import strategies as st

from surefoot.maths.batches import take, widen
from surefoot.maths.rotations import about, change, distance
from surefoot.maths.vectors import X, Y, apply, identity, multiply, norm, transpose
from surefoot.solvers.chain import Chain, Options, Solver
from surefoot.solvers.continuity import RunEnds
from surefoot.solvers.limits import FIXED, FREE, Bounds, Limit
from surefoot.solvers.solve import solve_chain
from surefoot.solvers.tree import Goal

ITERATIVE = (Solver.CCD, Solver.FABRIK, Solver.DLS)
KUKA = [hinge((0, 1, 0), -170, 170), hinge((0, 0, 1), -120, 120)] * 3 + [hinge((0, 1, 0), -170, 170)]
LIMITED = {
    "lopsided": [cone((-10, 70), (-25, 40))] * 6,
    "long": [cone((-15, 15))] * 30,
    "hinges": [hinge((1, 0, 0), -90, 90), hinge((0, 0, 1), -90, 90)] * 3,
}

spans = st.tuples(st.integers(-150, 0), st.integers(0, 150))
limits = st.one_of(
    st.just(FREE),
    st.just(FIXED),
    st.builds(cone, spans, spans, spans),
    st.builds(
        lambda axis, low, width: hinge(axis, low, low + width),
        st.sampled_from([(1, 0, 0), (0, 1, 0), (0.6, 0, -0.8)]),
        st.integers(-170, 100),
        st.integers(0, 200),
    ),
)


@st.composite
def chains(draw):
    joints = draw(st.lists(limits, min_size=1, max_size=6))
    random, count = np.random.default_rng(draw(st.integers(0, 1000))), 3
    lengths = np.array([draw(st.sampled_from([0, 0.01, 0.5, 1, 2])) for _ in joints[1:]] + [1])
    tree, point = line(joints, count, lengths)
    if draw(st.booleans()):
        tree = replace(
            tree,
            rests=random_rotations(random, len(joints), count),
            rotations=random_rotations(random, len(joints), count),
        )
    position = random.normal(size=(3, count)) * draw(st.sampled_from([0, 0.5, 2, 1e4]))
    goal = Goal(len(joints) - 1, point, position, random_rotations(random, count) if draw(st.booleans()) else None)
    return Chain(tree, goal, draw(st.sampled_from([None, position / 2, random.normal(size=(3, count))])))


def turned(point, rotation_vector):
    """Rodrigues' formula."""
    angle = np.linalg.norm(rotation_vector)
    axis = rotation_vector / max(angle, 1e-30)
    return point * np.cos(angle) + np.cross(axis, point) * np.sin(angle) + axis * (axis @ point) * (1 - np.cos(angle))


def excess(limit, rotation):
    """Radians outside a limit, by the formula of the manual and none of Surefoot's own maths."""
    frame = np.eye(3) if limit.frame is None else limit.frame
    local = frame.T @ rotation @ frame
    axis = np.cross((0, 1, 0), local[:, 1])
    sx, _, sz = swing = axis * np.arctan2(np.linalg.norm(axis), local[1, 1]) / max(np.linalg.norm(axis), 1e-30)
    unswung = turned(local[:, 0], -swing)
    twist = np.arctan2(-unswung[2], unswung[0])
    middle, half = (limit.high[1] + limit.low[1]) / 2, (limit.high[1] - limit.low[1]) / 2
    a, b = (max(limit.high[i] if s > 0 else -limit.low[i], 1e-3) for i, s in ((0, sx), (2, sz)))
    outside = np.hypot(sx, sz) * (1 - 1 / max(np.hypot(sx / a, sz / b), 1))
    return max(abs((twist - middle + np.pi) % (2 * np.pi) - np.pi) - half, outside)


def assert_finite_rigid_and_within_limits(chain, rotations):
    assert np.isfinite(rotations).all()
    assert np.allclose(multiply(transpose(rotations), rotations), identity(*rotations.shape[2:]), atol=1e-6)
    assert np.allclose(
        norm(np.diff(chain.tree.pose(rotations).heads, axis=1)), norm(chain.tree.offsets[:, 1:]), atol=1e-5
    )
    for joint, limit in enumerate(chain.tree.limits):
        if limit.fixed:
            assert np.array_equal(rotations[:, :, joint], chain.tree.rotations[:, :, joint])
        elif not limit.is_free:
            assert max(excess(limit, rotation) for rotation in rotations[:, :, joint].transpose(2, 0, 1)) < 2e-3


@given(chains(), st.sampled_from(Solver), st.booleans(), st.booleans())
def test_any_chain_stays_finite_rigid_and_within_its_limits(chain, solver, use_finish, in_order):
    options = Options(solver, iterations=8, use_finish=use_finish)
    rotations = solve_chain(chain, options, ends=RunEnds() if in_order else None).rotations
    assert_finite_rigid_and_within_limits(chain, rotations)


CONE, HINGE = cone((-40, 40)), hinge((1, 0, 0), -90, 90)


@pytest.mark.parametrize("solver", Solver)
@pytest.mark.parametrize("oriented", [False, True])
@pytest.mark.parametrize(
    ("joints", "lengths"),
    [
        ([HINGE, FREE], [0, 1]),
        ([CONE, CONE], [0, 1]),
        ([FREE, HINGE, FREE], [0, 0, 1]),
        ([CONE, CONE, FREE], [0, 0, 1]),
        ([FREE, FIXED, FREE], [0, 0, 1]),
        ([FREE, FREE, FREE, FREE, FIXED], [0, 0.01, 0.01, 0, 1]),
    ],
)
def test_joints_that_lie_at_one_place_reach_a_goal_together(joints, lengths, oriented, solver):
    tree, point = line(joints, 1, lengths)
    turn = about(X, np.array([0.3]))
    chain = Chain(tree, Goal(len(joints) - 1, point, apply(turn, Y * sum(lengths)), turn if oriented else None))
    solution = solve_chain(chain, Options(solver))
    assert_finite_rigid_and_within_limits(chain, solution.rotations)
    assert gaps(chain, solution).max() < 1e-3


@given(chains(), st.sampled_from(Solver), st.sampled_from([2.0**-12, 2.0**14]))
def test_the_pose_is_the_same_at_any_scale(chain, solver, scale):
    goal = replace(chain.goal, point=chain.goal.point * scale, position=chain.goal.position * scale)
    pole = None if chain.pole is None else chain.pole * scale
    scaled = Chain(replace(chain.tree, offsets=chain.tree.offsets * scale), goal, pole)
    options = Options(solver, iterations=8)
    assert distance(solve_chain(chain, options).rotations, solve_chain(scaled, options).rotations).max() < 1e-4


@pytest.mark.parametrize("solver", ITERATIVE)
@pytest.mark.parametrize("name", LIMITED)
def test_legal_targets_are_reached(name, solver):
    joints = LIMITED[name]
    chain = reaching_like(joints, legal_rotations(joints, np.random.default_rng(1).random((3, len(joints), 200))))
    assert (gaps(chain, solve_chain(chain, Options(solver))) < 1e-4).mean() >= 0.995


@pytest.mark.parametrize("solver", ITERATIVE)
def test_a_seven_axis_arm_reaches_position_and_orientation(solver):
    chain = reaching_like(KUKA, legal_rotations(KUKA, np.random.default_rng(2).random((3, 7, 200))), oriented=True)
    solution = solve_chain(chain, Options(solver))
    angles = distance(chain.tree.pose(solution.rotations).frames[:, :, -1], chain.goal.orientation)
    assert ((gaps(chain, solution) < 1e-4) & (angles < np.radians(0.05))).mean() >= 0.995


@pytest.mark.parametrize("solver", [Solver.CCD, Solver.FABRIK])
@pytest.mark.parametrize("joints", [2, 3, 10])
def test_unaided_solvers_reach_free_targets(solver, joints):
    chain = reaching_like([FREE] * joints, random_rotations(np.random.default_rng(3), joints, 300))
    solution = solve_chain(chain, Options(solver, 100, 1e-3, use_finish=False))
    assert (gaps(chain, solution) < 1e-3).mean() >= 0.95
    assert not solution.finished.any()


def textbook(solver, points, goal):
    points = [np.array(point, float) for point in points]
    if solver == Solver.CCD:
        for joint in reversed(range(len(points) - 1)):
            pivot = points[joint]
            axis, cosine = np.cross(points[-1] - pivot, goal - pivot), (points[-1] - pivot) @ (goal - pivot)
            turn = axis * np.arctan2(np.linalg.norm(axis), cosine) / np.linalg.norm(axis)
            points[joint:] = [pivot + turned(point - pivot, turn) for point in points[joint:]]
        return points
    link = np.linalg.norm(points[1] - points[0])
    for start in (goal, points[0]):
        points = [start, *points[-2::-1]]
        for index in range(1, len(points)):
            step = points[index] - points[index - 1]
            points[index] = points[index - 1] + step * link / np.linalg.norm(step)
    return points


@pytest.mark.parametrize("solver", [Solver.CCD, Solver.FABRIK])
def test_one_unaided_iteration_is_the_textbook_one(solver):
    goal = np.array([[0.4], [0.5], [0.3]])
    chain = reaching([FREE] * 5, goal)
    heads = chain.tree.pose(solve_chain(chain, Options(solver, 1, use_finish=False)).rotations).heads[..., 0].T
    expected = textbook(solver, [(0, y / 5, 0) for y in range(6)], goal[:, 0])
    assert np.allclose(heads, expected[:-1], atol=1e-5)


def test_the_cone_projection_finds_the_nearest_point_of_a_thin_ellipse():
    bounds, point = Bounds([cone((-5, 5), (-80, 80))]), np.array([0.5, 0, 1.0])[:, None, None]
    around = np.linspace(0, np.pi / 2, 5000)
    rim = np.array([np.radians(5) * np.cos(around), 0 * around, np.radians(80) * np.sin(around)])
    assert norm(bounds.project(point)[0] - point).item() == pytest.approx(norm(rim - point[..., 0]).min(), abs=1e-4)


@pytest.mark.parametrize("solver", ITERATIVE)
def test_a_small_move_of_the_target_is_a_small_change_of_pose(solver):
    pose = legal_rotations([cone((-50, 50))] * 6, np.random.default_rng(5).random((3, 6, 50)))
    chain = reaching_like([FREE] * 6, pose)
    chain = Chain(
        replace(chain.tree, rotations=pose), replace(chain.goal, position=chain.goal.position * 0.995 + 0.002)
    )
    assert np.degrees(distance(solve_chain(chain, Options(solver)).rotations, pose).max()) < 4


@pytest.mark.parametrize("solver", ITERATIVE)
def test_a_stiff_joint_turns_less(solver):
    def turn(stiffness):
        joints = [FREE, FREE, FREE, Limit(stiffness=(stiffness,) * 3), FREE]
        rotations = solve_chain(reaching(joints, np.array([[0.45], [0.7], [0.1]])), Options(solver)).rotations
        return distance(rotations[:, :, 3], identity(1))[0]

    assert turn(0.9) < 0.5 * turn(0)


@pytest.mark.parametrize("solver", ITERATIVE)
@pytest.mark.parametrize("reach", [0.999, 0.99995, 1.0, 1.5])
def test_at_full_stretch_the_gap_is_the_least_possible(solver, reach):
    chain = reaching([FREE] * 20, np.array([[0.6], [0.0], [0.8]]) * reach)
    assert gaps(chain, solve_chain(chain, Options(solver)))[0] == pytest.approx(max(reach - 1, 0), abs=1e-4)


def test_position_comes_before_orientation():
    chain = reaching([FREE] * 3, Y * 0.95)
    chain = replace(chain, goal=replace(chain.goal, orientation=about(X, np.array([2.0]))))
    assert gaps(chain, solve_chain(chain))[0] < 1e-4


def test_a_chain_hangs_from_a_moving_parent_with_links_that_vary():
    random, chain = np.random.default_rng(6), reaching([FREE] * 4, widen(Y * 0.6 + X * 0.3, 30))
    turn, shift = random_rotations(random, 30), random.normal(size=(3, 30))
    offsets, rests = chain.tree.offsets * np.linspace(1, 1.3, 30), chain.tree.rests.copy()
    offsets[:, 0], rests[:, :, 0] = shift, turn
    goal = replace(chain.goal, position=shift + apply(turn, chain.goal.position))
    moved = Chain(replace(chain.tree, offsets=offsets, rests=rests), goal)
    assert gaps(moved, solve_chain(moved)).max() < 1e-4


def test_items_of_a_batch_solve_as_they_do_alone():
    joints = LIMITED["lopsided"]
    chain = reaching_like(joints, legal_rotations(joints, np.random.default_rng(7).random((3, 6, 5))))
    together = solve_chain(chain).rotations
    for item in range(5):
        assert np.allclose(
            solve_chain(take(chain, slice(item, item + 1))).rotations[..., 0], together[..., item], atol=1e-6
        )


@pytest.mark.parametrize("solver", ITERATIVE)
@pytest.mark.parametrize("name", ["lopsided", "hinges", "arm"])
@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.thorough(keep=4)
def test_a_motion_that_a_smooth_pose_made_is_followed_smoothly(name, solver, seed):
    joints, random = LIMITED.get(name, KUKA), np.random.default_rng(seed)
    speed, phase = random.uniform(0.005, 0.02, (3, len(joints), 1)), random.uniform(0, 6, (3, len(joints), 1))
    chain = reaching_like(
        joints, legal_rotations(joints, 0.5 + 0.45 * np.sin(speed * np.arange(300) + phase)), name == "arm"
    )
    solution = solve_chain(chain, Options(solver), ends=RunEnds())
    assert gaps(chain, solution).max() < 1e-4
    assert not solution.jumps.any()
    assert np.degrees(change(solution.rotations[..., 1:], solution.rotations[..., :-1]).max()) < (
        30 if name == "arm" else 20
    )
