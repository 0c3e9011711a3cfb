"""Chains that share bones."""

import numpy as np
from kit import (
    chain,
    cone,
    dist,
    empty,
    gaps,
    go,
    head,
    mixamo,
    mover,
    play,
    pose,
    refused,
    straight,
    tail,
    turns,
    where,
    worst_gap,
)  # fmt: skip

from surefoot import api


def two_arms(left=(0.3, -0.72, 1.2), right=(-0.3, -0.72, 1.2)):
    rig = mixamo("")
    chains = [
        chain(rig, goal, "Spine", f"{side}Hand", use_tail=False) for side, goal in (("Left", left), ("Right", right))
    ]
    return rig, chains


def test_chains_that_share_a_spine_both_reach_and_solving_again_changes_nothing():
    rig, chains = two_arms()
    report = api.solve(rig)
    assert max(gaps(rig, chains)) < 1e-4 and not report.warnings
    assert head(rig, "Neck")[1] < -0.05
    before = pose(rig)
    api.solve(rig)
    assert np.allclose(pose(rig), before, atol=1e-4)


def test_shared_chains_bake_smoothly_with_their_poles():
    way = [(0.4, -0.3, 1.3), (0.3, -0.72, 1.2)]
    rig, chains = two_arms(mover(way, (1, 20)), mover(np.multiply(way, (-1, 1, 1)), (1, 20)))
    chains[0].root = "Chest"
    chains[1].pole_target = empty((-0.5, 0, -3))
    assert not api.bake(rig).warnings
    assert max(worst_gap(rig, settings) for settings in chains) < 1e-4
    assert turns(play(rig, range(1, 21))).max() < 25
    go(3)
    assert head(rig, "RightForeArm")[2] < 1.3


def test_weights_settle_a_dispute_and_a_chain_without_influence_has_no_say():
    rig, chains = two_arms((1.2, 0, 1.3), (-1.2, 0, 1.3))
    chains[0].weight = 4
    api.solve(rig)
    heavy, light = gaps(rig, chains)
    assert heavy < light / 2
    rig, chains = two_arms((0.4, -0.2, 1.4), (-3, 0, 0))
    chains[1].influence = 0
    api.solve(rig)
    assert rig.pose.bones["Spine"].rotation_quaternion.angle < 1e-3 and gaps(rig, chains)[0] < 1e-4


def test_a_chain_inside_another_and_limited_limbs():
    rig = straight(1, 1, 1, 1)
    inner, outer = chain(rig, (1, 1.2, 0), tip="b1"), chain(rig, (1, 2.5, 1))
    for name in ("b2", "b3"):
        cone(rig.pose.bones[name], 80)
    api.solve(rig)
    assert dist(tail(rig, "b1"), where(inner.target)) < 4e-4 and dist(tail(rig), where(outer.target)) < 4e-4
    outer.stretch = 0.1
    refused(rig, "cannot stretch")
