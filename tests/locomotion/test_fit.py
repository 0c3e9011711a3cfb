"""The fit, on arrays alone: two bent legs that stand on a floor, on a wall, or on a deck that moves."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from surefoot.locomotion.fit.problem import END, Hold, Limb, Probe, Problem, Spot
from surefoot.locomotion.fit.solve import fit
from surefoot.locomotion.ground.surface import Hits, Plane, riding
from surefoot.maths.affine import IDENTITY, Affine
from surefoot.maths.batches import widen
from surefoot.maths.rotations import about
from surefoot.maths.vectors import X, Z, apply, identity, norm
from surefoot.progress import run

FRAMES = np.arange(72.0)
FIRST_HALF = FRAMES < 36
ALWAYS = np.ones(len(FRAMES), bool)


def standing(drift=0.0, space=IDENTITY):
    """Hips and feet are dragged ahead by `drift`. No hold has a place yet."""
    limbs, count = [], len(FRAMES)
    for side in (-0.1, 0.1):
        leg = np.array([[side, 0, 0.9], [side, -0.2, 0.45], [side, 0, 0]]).T[..., None]
        joints = leg + np.array([0, -1, 0])[:, None, None] * drift * FRAMES / FRAMES[-1]
        joints = np.stack([space.carry(joints[:, joint]) for joint in range(3)], 1)
        axes, bends = widen(apply(space.linear, X), count)[:, None], np.full((1, count), 2 * np.arctan2(0.2, 0.45))
        limbs.append(Limb(joints, (1,), axes, bends, np.stack([0 * bends + 0.12, 0 * bends + 2.6])))
    pivot = np.mean([limb.joints[:, 0] for limb in limbs], 0)
    return Problem(FRAMES, 24, 1.0, widen(apply(space.linear, Z), count), pivot, limbs, [], [])


def foot(problem, limb):
    return Spot(limb, END, problem.limbs[limb].joints[:, -1])


def held(problem, places, active=ALWAYS):
    return replace(problem, holds=[Hold(foot(problem, limb), own, active) for limb, own in enumerate(places)])


def where_they_start(problem):
    return [widen(limb.joints[:, -1, :1], len(FRAMES)) for limb in problem.limbs]


def assert_holds(pose):
    for hold in pose.problem.holds:
        assert norm(pose.place(hold.spot) - hold.places)[hold.active].max() < 2e-4
    assert max(np.abs(limb.slack).max() for limb in pose.limbs) < 2e-4


def test_what_holds_already_is_not_changed():
    problem = standing()
    assert np.abs(run(fit(held(problem, where_they_start(problem)), Plane.level(0))).values).max() < 1e-3


def test_a_correction_fades_out_smoothly_after_its_hold():
    problem = standing(0.3)
    pose = run(fit(held(problem, where_they_start(problem), FIRST_HALF), Plane.level(0)))
    assert_holds(pose)
    change = pose.limbs[0].end - foot(problem, 0).track
    assert norm(change)[35] > 0.14 and norm(change)[-1] < 0.01 and norm(np.diff(change, 2)).max() < 0.03


def test_the_trunk_comes_down_for_feet_that_are_out_of_reach():
    problem = standing()
    apart = [own + X * side for own, side in zip(where_they_start(problem), (-0.6, 0.6))]
    pose = run(fit(held(problem, apart), Plane.level(0)))
    assert_holds(pose)
    assert pose.pivot[2].max() < 0.79


def test_a_wall_is_as_good_as_a_floor():
    poses, tipped = [], Affine(about(X, np.array([np.pi / 2])), np.ones((3, 1)))
    for space in (IDENTITY, tipped):
        problem, nothing = standing(0.3, space), 0 * FRAMES
        up = problem.up[:, :1]
        problem = held(problem, [where_they_start(problem)[0] + 0.1 * up], FIRST_HALF)
        problem = replace(problem, probes=[Probe(foot(problem, 1), nothing, nothing, nothing)])
        poses.append(run(fit(problem, Plane(space.carry(0.1 * Z), up))))
        assert_holds(poses[-1])
    assert poses[0].limbs[1].end[2].min() > 0.098
    assert norm(tipped.carry(poses[0].limbs[1].end) - poses[1].limbs[1].end).max() < 1e-4
    assert norm(tipped.carry(poses[0].pivot) - poses[1].pivot).max() < 1e-4


@dataclass(frozen=True)
class Deck:
    """It heaves and drifts."""

    def carriage(self, carrier, frames):
        return Affine(identity(len(frames)), np.array([0.002 * frames, 0 * frames, 0.3 * np.sin(frames / 20)]))

    def cast(self, origins, directions, frames):
        distance = (self.carriage(0, frames).origin[2] - origins[2]) / directions[2]
        return Hits(distance, widen(Z, len(distance)), np.zeros(len(distance), int))


def test_feet_ride_a_deck_that_moves_and_stay_out_of_it():
    problem, deck, nothing = standing(), Deck(), 0 * FRAMES
    problem = held(problem, [riding(deck, 0, 0.0, FRAMES).carry(where_they_start(problem)[0][:, :1])])
    pose = run(fit(replace(problem, probes=[Probe(foot(problem, 1), nothing, nothing, nothing + 1)]), deck))
    assert_holds(pose)
    heave = deck.carriage(0, FRAMES).origin[2]
    assert pose.limbs[1].end[2] - heave == pytest.approx(nothing + 0.005, abs=0.008)
    assert pose.pivot[2] - heave == pytest.approx(nothing + 0.9, abs=0.04)
