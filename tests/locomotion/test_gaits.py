"""Walks on arrays, beside what captured people and dogs do."""

import numpy as np
import pytest
from bodies import insect, person, quadruped
from walks import FPS, MARGIN, Walked

from surefoot.maths.rotations import distance
from surefoot.maths.signals import rate, spans, spring_lag
from surefoot.maths.vectors import norm

LEFT_LEG = [f"mixamorig:Left{name}" for name in ("UpLeg", "Leg", "Foot")]
STRAIGHT, CORNER = [(0, 0), (6, 0)], [(0, 0), (6, 0), (6, 6)]


def at(values, walked, share):
    return values[..., round(share * walked.period)]


def yaw(turned):
    return np.unwrap(np.arctan2(turned[1, 0], turned[0, 0]))


def pitch(turned):
    return np.arctan2(-turned[2, 0], turned[0, 0])


@pytest.fixture(scope="module")
def walk():
    return Walked(person())


@pytest.fixture(scope="module")
def path():
    return Walked(person(), STRAIGHT)


def test_the_knee_gives_on_landing_straightens_in_late_stance_and_folds_in_the_swing(walk):
    knee = walk.bend(*LEFT_LEG)
    assert 15 < at(knee, walk, 0.13) < 38 and at(knee, walk, 0.45) < 14 and 58 < knee.max() < 75
    assert knee[: walk.period].argmax() / walk.period == pytest.approx(0.73, abs=0.05)


def test_the_foot_lands_on_its_heel_and_leaves_over_its_toes(walk):
    foot, ankle = np.degrees(pitch(walk.turned(LEFT_LEG[2]))), walk.track(LEFT_LEG[2])[2]
    assert foot[0] < -12 and abs(at(foot, walk, 0.22)) < 0.1 and 50 < foot.max() < 80
    assert 0.16 < np.ptp(ankle) < 0.24
    held = walk.plan.motion.feet[0].held[:, MARGIN : MARGIN + walk.period]
    assert sorted(held.argmax(1)) == held.argmax(1).tolist() and held.any(1).all()


def test_the_pelvis_drops_on_the_swinging_side_and_the_feet_land_near_one_line(walk):
    higher = walk.track(LEFT_LEG[0])[2] - walk.track("mixamorig:RightUpLeg")[2]
    assert at(higher, walk, 0.4) > 0.005 > -0.005 > at(higher, walk, 0.9)
    assert 0.03 < at(walk.track(LEFT_LEG[2])[1], walk, 0.25) < 0.065


def test_a_walker_turns_its_hips_with_the_leg_and_a_runner_against_it(walk):
    run = Walked(person(), gait="RUN")
    assert yaw(walk.turned("Hips"))[0] < -0.03 and at(yaw(run.turned("Hips")), run, 0.05) > 0.02
    assert run.bend("mixamorig:LeftArm", "mixamorig:LeftForeArm", "mixamorig:LeftHand").mean() > 80


def test_the_weight_goes_over_the_standing_foot_before_the_first_step(path):
    first, lifts = min(((leg, np.flatnonzero(path.swinging(leg))[0]) for leg in (0, 1)), key=lambda own: own[1])
    aside = path.track("Hips")[1] * (1 if first else -1)
    assert lifts > 0.25 * FPS and abs(aside[0]) < 0.002 and aside[lifts] > 0.012


@pytest.mark.parametrize("length", [5, 5.3, 5.6, 5.9])
def test_the_last_step_is_shorter_and_closes_the_feet(length):
    steps = Walked(person(), [(0, 0), (length, 0)]).plan.steps
    landings = sorted((land, x) for own in steps for land, x in zip(own.lands[1:], own.planned[0, 1:]))
    lengths = np.diff([x for _, x in landings])
    assert abs(lengths[-1]) < 0.02 and 0.08 < lengths[-2] < 0.9 * np.median(lengths)


@pytest.mark.parametrize("gait", ["WALK", "RUN"])
def test_it_slows_for_a_corner_and_its_head_leads(gait):
    walked = Walked(person(), np.multiply(CORNER, 2), gait=gait)
    head, hips = (np.flatnonzero(yaw(walked.turned(bone)) > np.pi / 4)[0] for bone in ("Head", "Hips"))
    speed = norm(rate(walked.course.position))[walked.own]
    assert 0.12 * FPS < hips - head < 0.6 * FPS and speed[hips] < 0.75 * speed.max()
    assert walked.slide < 1e-3 and np.ptp(walked.track("Hips")[2]) < 0.17


def test_backing_lands_on_the_toes():
    back = Walked(person(), way=(-0.7, 0))
    foot = np.degrees(pitch(back.turned(LEFT_LEG[2])))
    assert foot[0] > 12 and at(foot, back, 0.6) < -5 and back.slide < 1e-3


@pytest.mark.parametrize("side", [1, -1])
def test_a_sidestep_opens_and_closes_the_feet(side):
    walked = Walked(person(), way=(0, 0.38 * side))
    apart = walked.track(LEFT_LEG[2])[1] - walked.track("mixamorig:RightFoot")[1]
    assert 0.08 < apart.min() < 0.25 and 0.5 < apart.max() < 0.85 and walked.slide < 1e-3


@pytest.mark.parametrize("body", [person(), quadruped()])
def test_a_creature_that_stands_is_alive_and_keeps_its_feet_still(body):
    alive, still = Walked(body, way=(0, 0)), Walked(body, way=(0, 0), idle=0)
    assert 0.01 < norm(np.ptp(alive.track("Head"), axis=1)[:, None]) < 0.15 and alive.slide < 1e-3
    assert np.ptp(still.track("Head"), axis=1).max() < 1e-3 and len(alive.plan.steps[0].lands) == 1


def test_no_two_strides_are_quite_alike():
    def spread(**amounts):
        walked = Walked(person(), [(0, 0), (14, 0)], **amounts)
        hand = (walked.track("mixamorig:LeftHand") - walked.track("Hips"))[0]
        return np.ptp([hand[start:stop].max() for start, stop in spans(walked.swinging(1) > 0)[2:-4]])

    assert spread(idle=0) < 0.006 < 0.01 < spread() < 0.08


def test_a_horses_knee_is_locked_under_its_weight_and_folds_in_the_swing():
    horse = Walked(quadruped(kind="horse"), gait="TROT")
    knee, swing = horse.bend("Fore1Left", "Fore2Left", "Fore3Left"), horse.swinging(2)
    assert knee[swing == 0].max() < 12 and 55 < knee.max() < 110
    assert np.ptp(horse.bend("Hind1Left", "Hind2Left", "Hind3Left")) > 20


def test_a_gallop_flexes_the_back_and_nods_the_head():
    def flex(walked):
        return np.degrees(np.ptp(pitch(walked.turned("Chest")) - pitch(walked.turned("Hips"))))

    gallop = Walked(quadruped(), gait="GALLOP")
    assert flex(gallop) > 13 and flex(gallop) > 2 * flex(Walked(quadruped()))
    assert np.ptp(pitch(gallop.turned("Neck"))) > 0.1


def test_a_tail_hangs_streams_out_with_speed_and_stays_stiff_if_told_to():
    def droop(walked):
        return (walked.track("Tail0") - walked.track("Tail3"))[2].mean()

    horse = quadruped(kind="horse")
    walk, stiff = Walked(horse), Walked(horse, tail=0)
    assert droop(walk) > 0.45 > droop(stiff) and droop(Walked(horse, gait="GALLOP")) < 0.6 * droop(walk)
    assert np.ptp(walk.track("Tail3")[1]) > 0.05


def test_a_spring_trails_a_push_and_settles():
    push = np.r_[np.zeros(10), np.full(200, 0.01), np.zeros(200)]
    lag = spring_lag(push, 0.2, 0.4)
    assert not lag[:10].any() and lag[200] == pytest.approx(-0.01 / 0.2**2, rel=0.01)
    assert lag[210:].max() > 0.02 and abs(lag[-1]) < 1e-4


def test_hair_and_skirts_trail_only_if_asked():
    def swing(**amounts):
        walked = Walked(person(costume=["hair", "skirt"]), STRAIGHT, gait="RUN", **amounts)
        return [np.ptp(walked.clip.bases[bone].rotation, axis=-1).max() for bone in ("LeftJ1", "RightK1")]

    assert max(swing()) == 0 and min(swing(follow_through=1)) > 0.05


@pytest.mark.parametrize("side", ["Left", "Right"])
def test_fingers_curl_towards_the_thigh(side):
    flat, relaxed = (Walked(person(costume=["fingers"]), relax_hands=amount) for amount in (0, 1))
    inwards = (flat.track(f"{side}Finger32") - relaxed.track(f"{side}Finger32"))[1] * (1 if side == "Left" else -1)
    assert inwards.min() > 0.03 and 25 < relaxed.bend(*(f"{side}Finger3{n}" for n in range(3))).mean() < 50


def test_wings_are_folded_or_left_but_never_swung():
    left, folded = (Walked(person(costume=["wings"]), fold_wings=amount) for amount in (0, 1))
    assert folded.track("LeftW3")[1].mean() < 0.45 * left.track("LeftW3")[1].mean()
    for walked in (left, folded):
        assert distance(walked.turned("LeftW1"), walked.turned("Spine2")).std() < 1e-6


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["person", "dog", "horse", "elephant", "lizard", "insect"])
@pytest.mark.thorough(keep=5)
def test_any_build_walks_and_runs_round_a_corner_without_slide(kind, seed):
    random = np.random.default_rng(seed)
    body = person(random) if kind == "person" else insect(random, 3) if kind == "insect" else quadruped(random, kind)
    walked = Walked(body, np.multiply(CORNER, 0.6), gait=("WALK", "RUN")[seed % 2])
    assert walked.slide < 1e-3 and walked.gaps.max() < 1e-3 * walked.pace.build.size


def test_a_hairpin_is_turned_at_an_even_rate():
    walked = Walked(insect(np.random.default_rng(1), 3), [(0, 0), (4, 0), (0, 0.1)])
    turning = np.abs(np.diff(walked.course.yaw))
    assert turning.max() < np.radians(4.5) and np.abs(np.diff(turning)).max() < np.radians(1.2)


def test_a_tail_that_could_reach_the_floor_trails_behind_without_a_flip():
    body = quadruped()
    body.rows = [(name, parent, *(np.multiply(end, (1, 1, 0.3)) for end in ends)) for name, parent, *ends in body.rows]
    walked = Walked(body, STRAIGHT, speed=1.3)
    tip = walked.turned("Tail3")
    assert np.degrees(distance(tip[..., 1:], tip[..., :-1])).max() < 20 and walked.track("Tail3")[2].min() > 0


def test_a_thigh_pushes_the_front_of_a_skirt():
    def hem_ahead_of_knee(amount):
        walked = Walked(person(costume=["skirt"]), gait="RUN", follow_through=amount)
        return (walked.track("LeftK2") - walked.track("mixamorig:LeftLeg"))[0].min()

    assert hem_ahead_of_knee(1) > hem_ahead_of_knee(0) + 0.1
