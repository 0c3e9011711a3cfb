"""Finding limbs and facing in seeded bodies."""

import numpy as np
import pytest
from bodies import FAMILIES, SIDES, Body, insect, person, quadruped

COSTUMES = ("fingers", "twist", "hair", "skirt", "wings", "helpers", "no hands")


def faults(body, may_guess_facing=False):
    """What was found wrongly."""
    finding = body.find()
    if finding is None:
        return ["nothing"]
    names, found = finding.skeleton.names, finding.found
    wrong = []
    is_guess = may_guess_facing and any(doubt.code == "facing_guessed" for doubt in found.doubts)
    legs = [(names[leg.root], names[leg.foot])[: len(body.legs[0])] for leg in found.legs]
    if (sorted(legs) != sorted(body.legs)) if is_guess else legs != body.legs:
        wrong.append(f"legs {legs}")
    arms = [(names[root], names[hand]) for root, hand in found.arms]
    # Where an arm ends at its forearm, a nameless twist bone on that cannot be told from a hand.
    parents = finding.skeleton.parents
    above = [(names[root], names[parents[hand]]) for root, hand in found.arms if parents[parents[hand]] == root]
    if arms != body.arms and not (arms and above == body.arms and arms[0][1].startswith("Bone")):
        wrong.append(f"arms {arms}")
    if (abs(found.forward @ body.forward) if is_guess else found.forward @ body.forward) < 0.999:
        wrong.append("facing")
    if finding.stance:
        wrong.append("a stance was built")
    return wrong


def seeded_person(seed):
    random = np.random.default_rng(seed)
    costume = [part for part in COSTUMES if random.random() < (0.15 if part == "no hands" else 0.4)]
    return person(random, list(FAMILIES)[seed % len(FAMILIES)], costume).placed(random)


@pytest.mark.parametrize("seed", range(40))
def test_people_are_found_with_names_and_without(seed):
    body = seeded_person(seed)
    assert not faults(body) and not faults(body.nameless())


@pytest.mark.parametrize("kind", ["dog", "horse", "elephant", "lizard"])
@pytest.mark.parametrize("seed", range(8))
def test_quadrupeds_are_found_with_names_and_without(kind, seed):
    random = np.random.default_rng(seed)
    body = quadruped(random, kind).placed(random)
    assert not faults(body) and not faults(body.nameless(), may_guess_facing=kind == "lizard")


@pytest.mark.parametrize("pairs", [3, 4, 7, 15])
@pytest.mark.parametrize("seed", range(4))
def test_many_legs_are_found_with_names_and_without(pairs, seed):
    random = np.random.default_rng(seed)
    body = insect(random, pairs).placed(random)
    assert not faults(body) and not faults(body.nameless(), may_guess_facing=True)


def test_a_stock_mixamo_arm_starts_at_the_shoulder():
    body = person(costume=["fingers"])
    assert body.arms[0] == ("mixamorig:LeftArm", "mixamorig:LeftHand")
    assert not faults(body) and not faults(body.nameless()) and not body.find().found.doubts


@pytest.mark.parametrize("part", COSTUMES)
def test_no_costume_is_taken_for_a_limb(part):
    body = person(costume=[part])
    assert not faults(body) and not faults(body.nameless())


@pytest.mark.parametrize(
    "prefix", ["Bear:", "Hammerhead:", "Character1_", "b_", "Wing:", "Tail_Head_", "Leaf:", "Roll:"]
)
def test_a_shared_prefix_changes_nothing(prefix):
    plain = person(costume=["fingers", "hair"]).renamed(lambda _, name: name.removeprefix("mixamorig:"))
    found, prefixed = plain.find().found, plain.renamed(lambda _, name: prefix + name).find().found
    for part in ("legs", "arms", "body", "chest", "head", "tail", "doubts", "score"):
        assert getattr(found, part) == getattr(prefixed, part)


def test_a_close_second_reading_is_a_doubt():
    body = person()
    for side, x in SIDES:
        points = [(0.152, 0.05, 1.39), (0.43, 0.055, 1.39), (0.713, 0.05, 1.39), (0.8, 0.05, 1.39)]
        body.chain(f"{side}A {side}B {side}C", "Spine2", points, x)
    (doubt,) = body.nameless().find().found.doubts
    assert doubt.code == "anatomy_guessed" and "may be an upper arm" in doubt


def test_limbs_that_carry_no_skin_lose_to_those_that_do():
    body = person()
    for side, x in SIDES:
        points = [(0.09, 0.01, 0.95), (0.09, -0.05, 0.5), (0.09, 0.02, 0.08), (0.09, -0.1, 0.01), (0.09, -0.2, 0.01)]
        body.chain(f"{side}A {side}B {side}C {side}D", "Hips", points, x)
    body = body.nameless()
    names = [row[0] for row in body.rows]
    for skinned, root in ((names[:-8], body.legs[0][0]), (names[:7] + names[-8:], names[-8])):
        finding = body.find(skin=dict.fromkeys(skinned, np.zeros((3, 1))))
        assert len(finding.found.legs) == 2 and finding.skeleton.names[finding.found.legs[0].root] == root


def test_a_snake_and_a_lone_hand_have_no_legs():
    snake, hand = Body(), Body()
    snake.chain([f"S{n}" for n in range(12)], "", [(0.2 * np.sin(n), 0.3 * n, 0) for n in range(13)])
    hand.chain("Hand", "", [(0, 0, 0), (0, 0.1, 0)])
    for finger in range(5):
        points = [(0.02 * finger - 0.04, 0.1 + 0.03 * n, 0) for n in range(4)]
        hand.chain([f"F{finger}{n}" for n in range(3)], "Hand", points)
    assert snake.find() is None and hand.find() is None


def test_a_prop_in_one_hand_loses_neither_arm():
    body = person()
    body.chain("Hilt Blade Point", body.arms[1][1], [(-0.8, -0.45 * n, 1.43 - 0.3 * n) for n in range(4)])
    assert not faults(body.nameless())


def test_a_long_skirt_on_the_thighs_is_no_legs():
    body = person()
    for (side, x), (thigh, _) in zip(SIDES, body.legs):
        for name, y in (("K", -0.1), ("M", 0), ("N", 0.1)):
            points = [(0.1 + 0.04 * n, y * (1 + 0.3 * n), 0.95 - 0.23 * n) for n in range(5)]
            body.chain([f"{side}{name}{n}" for n in range(4)], thigh, points, x)
    assert not faults(body.nameless())


def test_a_centaur_has_four_legs_and_arms():
    body = quadruped(kind="horse")
    body.rows = [row for row in body.rows if row[0] not in ("Neck", "Head")]
    body.chain("Belly Torso Neck Head", "Chest", [(0, -0.6, z) for z in (1.1, 1.3, 1.55, 1.65, 1.85)])
    for side, x in SIDES:
        points = [(far, -0.6, 1.5) for far in (0.17, 0.43, 0.67, 0.77)]
        names = body.chain(f"{side}Arm {side}ForeArm {side}Hand", "Torso", points, x)
        body.arms.append((names[0], names[2]))
    assert not faults(body) and not faults(body.nameless())


def test_folded_wings_are_no_arms():
    bird = quadruped()
    bird.rows, bird.legs = [row for row in bird.rows if not row[0].startswith("Fore")], bird.legs[:2]
    for side, x in SIDES:
        points = [(0.15, -0.4, 1.1), (0.25, -0.1, 1.05), (0.3, -0.35, 0.95), (0.3, 0.2, 0.9)]
        bird.chain(f"{side}0 {side}1 {side}2", "Chest", points, x)
    assert not faults(bird.nameless())


def test_a_facing_against_the_names_of_the_sides_is_a_doubt():
    swapped = person().renamed(lambda _, name: name.replace("Left", "#").replace("Right", "Left").replace("#", "Right"))
    found = swapped.find().found
    assert found.forward[1] < -0.99 and [doubt.code for doubt in found.doubts] == ["facing_guessed"]
