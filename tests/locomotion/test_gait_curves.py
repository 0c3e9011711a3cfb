"""The record that holds a gait, and the tables that are shipped."""

import numpy as np
import pytest
from bodies import person, quadruped
from walks import FPS, Walked

from surefoot.locomotion.gait.curves import Channel, harmonics
from surefoot.locomotion.gait.tables import captured, from_table, stepping, to_table
from surefoot.locomotion.learning.cycles import Take, find_cycles
from surefoot.locomotion.learning.fitting import fit_gait

PHASE = np.linspace(0, 1, 101)
HALF = np.full(101, 0.5)
TABLES = ("walk", "run", "back", "sidestep", "amble", "trot", "gallop")


def test_harmonics_are_cosines_and_sines():
    turn = 2 * np.pi * PHASE
    assert np.allclose(harmonics(PHASE, 2), [turn**0, np.cos(turn), np.sin(turn), np.cos(2 * turn), np.sin(2 * turn)])


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_written_as_it_was_read(name):
    gait = captured(name)
    again = from_table(to_table(gait))
    for leg, other in zip(gait.legs, again.legs, strict=True):
        assert all(np.array_equal(leg.channels[channel], other.channels[channel]) for channel in leg.channels)
        assert np.array_equal([leg.phase, leg.duty], [other.phase, other.duty])


@pytest.mark.parametrize("gait", [*map(captured, TABLES), stepping()])
def test_a_stride_grows_with_speed_without_a_jump(gait):
    strides = gait.stride_at(np.linspace(0.05, 3, 3000))
    assert np.diff(strides).min() > 0 and np.diff(strides).max() < 0.02


def test_a_gait_played_backwards_has_the_same_poses_in_the_other_order():
    leg, fast = captured("amble").legs[2], 0 * PHASE
    back, mirror = leg.backwards(), leg.duty[0] - PHASE
    assert np.allclose(back.at(Channel.PITCH, PHASE, fast), leg.at(Channel.PITCH, mirror, fast))
    assert np.allclose(back.at(Channel.ALONG, PHASE, fast), -leg.at(Channel.ALONG, mirror, fast))


def test_a_planted_ankle_goes_back_at_the_speed_of_the_body():
    for name in ("walk", "back", "amble"):
        along = captured(name).legs[0].at(Channel.ALONG, PHASE, HALF)[0]
        assert (along[35] - along[15]) / 0.2 == pytest.approx(-1, abs=0.1)


@pytest.mark.parametrize(("body", "gait", "table"), [(person(), "WALK", "walk"), (quadruped(), "TROT", "trot")])
def test_a_gait_is_learned_back_from_its_own_walk(body, gait, table):
    walked = Walked(body, [(0, 0), (14, 0)], gait=gait, idle=0)
    take = Take(walked.creature, walked.parts, walked.clip, FPS, walked.pace.life_size)
    cycles = [cycle for leg in range(len(walked.creature.legs)) for cycle in find_cycles(take, leg, 0.2)]
    cycles = [cycle for cycle in cycles if cycle.tempo > 0.98 * max(other.tempo for other in cycles)]
    learned, known = fit_gait(cycles, is_even=True), captured(table)
    fast = known.fast(learned.tempos.mean() + 0 * PHASE)
    assert learned.stride.mean() == pytest.approx(known.stride_at(learned.tempos.mean()), rel=0.03)
    for channel, within in ((Channel.ALONG, 0.05), (Channel.LIFT, 0.03), (Channel.SHIFT, 0.015)):
        ours, theirs = learned.legs[0].at(channel, PHASE, HALF), known.legs[0].at(channel, PHASE, fast)
        assert (ours - theirs).std(1).max() < within < np.ptp(theirs, axis=1).max(), channel
