"""Each bone's role, the hinges and the body plan."""

import numpy as np
import pytest
from bodies import insect, person, quadruped

from surefoot.maths.rotations import about
from surefoot.skeleton.anatomy.roles import describe


def anatomy_of(body):
    finding = body.find()
    return describe(finding.skeleton, finding.found)


@pytest.mark.parametrize("nameless", [False, True])
def test_every_part_of_a_dressed_person(nameless):
    body = person(None, "Unreal", ["fingers", "twist", "hair", "skirt", "wings", "helpers"])
    found = anatomy_of(body.nameless() if nameless else body)
    roles = dict(zip((row[0] for row in body.rows), found.roles.values()))
    wanted = {
        "Root": "root",
        "Hips": "pelvis",
        "Spine": "spine",
        "Spine2": "spine",
        "Neck": "neck",
        "Head": "head",
        "clavicle_l": "girdle",
        "upperarm_l": "upper_arm",
        "lowerarm_r": "forearm",
        "hand_l": "hand",
        "thigh_r": "thigh",
        "calf_l": "shin",
        "foot_l": "foot",
        "ball_r": "toe",
        "LeftFinger21": "finger",
        "LeftForeArmTwist": "twist",
        "RightThighTwist": "twist",
        "ik_foot_l": "helper",
        "LeftW2": "wing",
        "LeftJ0": "hanging",
        "RightK1": "hanging",
    }
    assert {bone: roles[bone] for bone in wanted} == wanted and found.plan == "plantigrade_biped"


def test_a_horse_has_girdles_hocks_and_a_tail():
    found = anatomy_of(quadruped(kind="horse"))
    hind = [found.roles[f"Hind{part}Left"] for part in ("Girdle", 0, 1, 2, 3)]
    assert hind == ["girdle", "thigh", "shin", "hock", "foot"] and found.plan == "quadruped"
    assert (found.roles["ForeGirdleRight"], found.roles["Tail2"], found.roles["Neck"]) == ("girdle", "tail", "neck")


def test_lizards_and_insects_are_splayed_and_birds_digitigrade():
    assert (
        anatomy_of(quadruped(kind="lizard")).plan == anatomy_of(insect(np.random.default_rng(1), 3)).plan == "splayed"
    )
    bird = quadruped()
    bird.rows = [row for row in bird.rows if not row[0].startswith("Fore")]
    assert anatomy_of(bird).plan == "digitigrade_biped"


@pytest.mark.parametrize(
    ("body", "hinge", "end", "moves"),
    [
        (person(family="Unreal"), "calf_l", "foot_l", -1),
        (person(family="Unreal"), "calf_r", "foot_r", -1),
        (person(family="Unreal"), "lowerarm_l", "hand_l", 1),
        (person(family="Unreal"), "lowerarm_r", "hand_r", 1),
        (quadruped(), "Hind1Left", "Hind2Left", -1),
        (quadruped(), "Hind2Right", "Hind3Right", 1),
        (quadruped(), "Fore1Left", "Fore2Left", 1),
    ],
)
def test_knees_fold_back_and_elbows_and_hocks_forwards(body, hinge, end, moves):
    body = body.placed(np.random.default_rng(3))
    pose, axis = body.pose(), anatomy_of(body).hinges[hinge]
    before = pose.joint(end)
    pose.turn(hinge, about(pose.direction(hinge, axis[:, None]), np.array([0.1])))
    step = (pose.joint(end) - before)[:, 0]
    assert moves * step @ body.forward > 0.6 * np.linalg.norm(step)
