"""A level, symmetric stance from rest poses and clips that have none."""

import numpy as np
import pytest
from bodies import Body, person, quadruped, turned

from surefoot.maths.rotations import about, arc, nearest_rotation, to_quaternion, yawed
from surefoot.maths.vectors import X, Y, multiply, transpose
from surefoot.skeleton.bone import Basis
from surefoot.skeleton.clip import Clip
from surefoot.skeleton.stance.search import Evidence, up_scores

PHASES = np.linspace(0, 6.6 * np.pi, 80)


def folded(body):
    """As many captures rest: every bone of a limb or the trunk along +X. Clips of `body` then hold it upright."""
    heads, tails, rows = {"": np.zeros(3)}, {}, []
    old = {name: (np.array(head), np.array(tail)) for name, _, head, tail in body.rows}
    turns = {"": np.eye(3)}
    for name, parent, head, tail in body.rows:
        heads[name] = heads[parent] + turns[parent] @ (old[name][0] - (old[parent][0] if parent else 0))
        turns[name] = arc(np.subtract(tail, head, dtype=float)[:, None], X)[..., 0]
        tails[name] = heads[name] + turns[name] @ np.subtract(tail, head)
        rows.append((name, parent, tuple(heads[name]), tuple(tails[name])))
    return Body(rows, body.legs, body.arms), turns


def acted(body, swings, pitch=0.0):
    """The folded body, and a clip in which it stands as `body` does, turning, with bones swung about its left."""
    rig, turns = folded(body)
    rest, bases = rig.pose().clip, {}
    heading = multiply(yawed(0.1 * PHASES + 1), about(X, np.array([pitch])))
    world = {"": np.eye(3)[..., None]}
    carried = {"": heading}
    for name, parent, *_ in body.rows:
        carried[name] = multiply(carried[parent], about(X, swings.get(name, 0 * PHASES)))
        world[name] = multiply(
            multiply(carried[name], turns[name].T[..., None]), nearest_rotation(rest.world(name).linear)
        )
        rotation = multiply(transpose(multiply(world[parent], rest.skeleton[name].offset.linear)), world[name])
        bases[name] = Basis(np.zeros((3, 1)), rotation, np.ones((3, 1)), to_quaternion(rotation))
    return rig, Clip(rest.skeleton, np.arange(len(PHASES)), rest.armature, bases)


def swings_of(body, thigh, knee, stride=0.6):
    swings = {}
    for side, (root, _) in enumerate(body.legs):
        shin = next(name for name, parent, *_ in body.rows if parent == root)
        swings[root] = thigh + stride * np.sin(PHASES + np.pi * side)
        swings[shin] = knee + stride * np.maximum(np.cos(PHASES + np.pi * side), 0)
    return swings


def assert_stands(body, finding, size):
    skeleton, found = finding.skeleton, finding.found
    assert [skeleton.names[leg.root] for leg in found.legs] == [leg[0] for leg in body.legs]
    assert [skeleton.names[root] for root, _ in found.arms] == [arm[0] for arm in body.arms]
    assert found.forward @ -Y[:, 0] > 0.999
    pairs = [(leg.root, leg.foot) for leg in found.legs] + found.arms
    for left, right in zip(pairs[::2], pairs[1::2], strict=True):
        assert np.abs(skeleton.heads[:, left] - skeleton.heads[:, right] * [[-1], [1], [1]]).max() < 0.01 * size
    lows = [skeleton.points(list(skeleton.longest_way(leg.root)))[2].min() for leg in found.legs]
    assert np.abs(lows).max() < 0.01 * size


def assert_upright(finding):
    heads, found = finding.skeleton.heads, finding.found
    for leg in found.legs:
        down, foot = heads[:, leg.foot] - heads[:, leg.root], heads[:, leg.toe] - heads[:, leg.foot]
        assert -down[2] > 0.995 * np.linalg.norm(down)
        assert foot[1] < 0 and 0.1 < -foot[2] / np.linalg.norm(foot) < 0.7
    trunk = heads[:, found.head] - heads[:, [leg.root for leg in found.legs]].mean(1)
    assert trunk[2] > 0.98 * np.linalg.norm(trunk)


@pytest.mark.parametrize("nameless", [False, True])
@pytest.mark.parametrize(
    ("thigh", "knee", "pitch"), [(-0.6, 0.6, 0.25), (-1.5, 1.4, 1.5), (0, 0.1, -1.57)], ids=["runs", "crawls", "lies"]
)
def test_a_folded_person_stands_whatever_the_clip_does(thigh, knee, pitch, nameless):
    body = person().nameless() if nameless else person()
    rig, clip = acted(body, swings_of(body, thigh, knee, 0.6 if abs(pitch) < 1 else 0.2), pitch)
    finding = rig.find(clip)
    assert_stands(body, finding, 1.0)
    assert_upright(finding)
    assert [doubt.code for doubt in finding.found.doubts] == ["stance_guessed"]


@pytest.mark.parametrize("nameless", [False, True])
def test_a_folded_dog_stands_on_four_level_feet(nameless):
    body = quadruped().nameless() if nameless else quadruped()
    swings = {leg[0]: 0.4 * np.sin(PHASES + np.pi * (index in (1, 2))) for index, leg in enumerate(body.legs)}
    rig, clip = acted(body, swings)
    assert_stands(body, rig.find(clip), 1.0)


@pytest.mark.parametrize("turn", [(np.pi / 2, 0, 0), (-np.pi / 2, 0, 0), (0, np.pi / 2, 0), (np.pi, 0, 0)])
@pytest.mark.parametrize("make", [person, quadruped])
def test_a_rest_pose_that_lies_is_stood_up_with_no_clip(make, turn):
    body = make()
    assert_stands(body, turned(body, turn).find(), 1.0)


def swung(body, turns):
    """With these bones turned at rest."""
    pose = body.pose()
    for bone, rotation in turns.items():
        pose.turn(bone, rotation)
    ends = {bone.name: pose.clip.world(bone.name).carry(Y * [0, bone.length]).T for bone in pose.skeleton.bones}
    return Body([(name, parent, *map(tuple, ends[name])) for name, parent, *_ in body.rows], body.legs, body.arms)


def test_spread_legs_are_closed_without_a_warning():
    body = person()
    finding = swung(body, {leg[0]: about(Y, np.array([angle])) for leg, angle in zip(body.legs, (-0.35, 0.35))}).find()
    assert_upright(finding)
    assert not finding.found.doubts


def test_a_rest_pose_in_mid_stride_is_evened_out():
    body = person()
    finding = swung(body, {leg[0]: about(X, np.array([angle])) for leg, angle in zip(body.legs, (-0.3, 0.3))}).find()
    assert_stands(body, finding, 1.0)
    assert_upright(finding)


def test_a_rest_pose_that_stands_is_kept_whatever_the_clip():
    body = person()
    rest = body.pose().clip
    crawl = {
        bone: Basis(b.location, about(X, -1.4 + 0 * PHASES), b.scale, b.values)
        for bone, b in rest.bases.items()
        if "UpLeg" in bone or bone == "Hips"
    }
    assert not body.find(Clip(rest.skeleton, PHASES, rest.armature, rest.bases | crawl)).stance


def test_the_clip_stands_best_along_its_own_up_axis():
    rig, clip = acted(person(), swings_of(person(), -0.2, 0.2))
    evidence = Evidence(rig.pose().clip, {name: parent for name, parent, *_ in rig.rows}, {})
    y, z = up_scores(evidence, clip, list(np.eye(3)[1:, :, None]))
    assert z > y + 4
