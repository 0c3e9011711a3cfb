"""Joints that slide, on bones and on objects."""

import numpy as np
import pytest
from kit import chain, dist, edit, empty, head, hinge, keys, mover, polyline, refused, worst_gap
from machines import hinged, machine_chain, parented, sliding, tracks

from surefoot import api

ROUTE = [(0.3, 1.9, 0.2), (-0.8, 2.4, 0.5), (0.5, 2.2, -0.6)], (1, 10, 20)


def telescope(**settings):
    """A free bone of length 1, and a second that slides out of it by up to 1 more."""
    rig = polyline([(0, 0, 0), (0, 1, 0), (0, 1.8, 0)])
    edit(rig, lambda bones: setattr(bones["b1"], "use_connect", False))
    sliding(rig.pose.bones["b1"], (0, 1, 0), 0, 1)
    return rig, chain(rig, mover(*ROUTE), **settings)


@pytest.mark.every_blender
@pytest.mark.parametrize("solver", ["AUTO", "CCD", "FABRIK"])
def test_a_bone_slides_and_does_not_turn(solver):
    rig, settings = telescope(solver=solver)
    assert not api.bake(rig).warnings and worst_gap(rig, settings) < 3e-4
    assert {path for path, _ in keys(rig) if "b1" in path} == {'pose.bones["b1"].location'}


def test_the_range_is_in_world_lengths_whatever_the_rigs_scale_or_the_bones_location_space():
    rig, settings = telescope()
    edit(
        rig, lambda bones: [setattr(bones["b1"], "use_local_location", False), setattr(bones["b1"], "tail", (1, 1, 0))]
    )
    rig.scale, settings.target, settings.use_tail = [0.5] * 3, empty((9, 4.5, 0)), False
    rig.pose.bones["b0"].surefoot.limit = "FIXED"
    assert api.solve(rig).warnings[0].code == "out_of_reach"
    assert dist(head(rig, "b1"), (1, 0.5, 0)) < 1e-4


@pytest.mark.parametrize("use_finish", [True, False])
def test_a_gantry_of_three_slides_at_one_place_follows_exactly(use_finish):
    parts = parented(dict.fromkeys(("Bridge", "Trolley", "Hoist"), (0, 0, 0)))
    for part, axis, far in zip(parts, np.eye(3), (20, 3, 0.7)):
        sliding(part, axis, -far, far)
    settings = machine_chain(parts[0], parts[-1], mover(*ROUTE), use_finish=use_finish, tolerance=1e-4, lag=0.2)
    report = api.bake(parts[0])
    assert not report.warnings and dist(*tracks([parts[-1], settings.target])).max() < 1e-4


def test_an_arm_on_a_rail_keeps_its_pole_moves_smoothly_and_loops():
    cart, _, lower, hand = parented({"Cart": (0, 0, 0), "Upper": (0, 0, 1), "Lower": (0, 1, 0.3), "Hand": (0, 1, -0.3)})
    sliding(cart, (1, 0, 0), -5, 5)
    target = mover([(-4, 1.5, 1), (4, 1.2, 0.6), (-4, 1.5, 1)], (1, 30, 60))
    machine_chain(cart, hand, target, pole_target=empty((0, 0, 90), "Pole"), solver="FABRIK")
    assert not api.bake(cart, frame_end=60, loop=True).warnings
    carts, elbows, hands, goals = tracks([cart, lower, hand, target], range(1, 61))
    assert dist(hands, goals).max() < 1.3e-3 and elbows[:, 2].min() > 1.2 and dist(elbows[0], elbows[-1]) < 2e-3
    assert dist(np.diff(carts, 2, axis=0)).max() < 1.5 * dist(np.diff(goals, 2, axis=0)).max()


def test_a_piston_between_hinges_holds_a_rotation():
    base, boom, ram, wrist = parented({"Base": (0, 0, 0), "Boom": (0, 0, 0), "Ram": (0, 1, 0), "Wrist": (0, 0.5, 0)})
    hinged(base, (0, 0, 1)), hinged(boom, (1, 0, 0)), sliding(ram, (0, 1, 0), 0, 1.5)
    settings = machine_chain(base, wrist, mover(*ROUTE), use_rotation=True)
    assert not api.bake(base).warnings and dist(*tracks([wrist, settings.target])).max() < 4e-4
    assert np.allclose(wrist.matrix_world.to_3x3(), np.eye(3), atol=1e-3)


def test_a_slide_that_is_made_a_hinge_loses_its_baked_travel():
    rig, _ = telescope()
    api.bake(rig)
    hinge(rig.pose.bones["b1"], (1, 0, 0))
    api.bake(rig)
    assert not any("location" in path for path, _ in keys(rig))


def test_a_connected_bone_and_a_shared_slide_are_refused():
    rig, _ = telescope()
    edit(rig, lambda bones: setattr(bones["b1"], "use_connect", True))
    refused(rig, "bone 'b1' is connected to its parent, so it cannot slide")
    (cart,) = parented({"Cart": (0, 0, 0)})
    sliding(cart, (1, 0, 0), 0, 1)
    for side in "LR":
        machine_chain(cart, parented({f"Arm.{side}": (0, 0, 1), f"Hand.{side}": (0, 1, 0)}, cart)[1], (1, 1, 1))
    with pytest.raises(api.SurefootError, match="shares the sliding 'Cart'"):
        api.solve(cart)
