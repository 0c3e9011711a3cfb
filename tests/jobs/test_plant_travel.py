"""Where a planted clip's travel goes, and what goes along with it."""

import bpy
import numpy as np
import pytest
from clips import SIZES, clip, drifting
from feet import Played, action_frames, walker
from kit import animate, degrees_apart, dist, edit, empty, go, where

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped
from surefoot.rig.scene import versions

LEG = SIZES[biped]


def carried(rig):
    """How far the object, the root bone on it, and the hips on that have gone."""
    places = []
    for frame in action_frames(rig)[[0, -1]]:
        go(frame)
        root, hips = (np.array(rig.pose.bones["hips"].parent.head), np.array(rig.pose.bones["hips"].head))
        places.append([where(rig), root, hips - root])
    return dict(zip(("OBJECT", "ROOT", "HIPS"), dist(*np.array(places))))


@pytest.mark.parametrize("source", ["HIPS", "ROOT", "OBJECT", "IN_PLACE"])
@pytest.mark.parametrize("travel", ["HIPS", "ROOT", "OBJECT", "IN_PLACE", "KEEP"])
@pytest.mark.thorough(keep=4)
def test_travel_goes_from_any_carrier_to_any_other(source, travel):
    cycle = {"cycle": "IN_PLACE"} if source == "IN_PLACE" else {"cycle": "ROOT_MOTION", "travel": source}
    rig, _ = clip(length=0, speed=1.2, cadence=1, **cycle)
    rig.surefoot.plant.travel = travel
    report = api.plant(rig)
    carrier = source if travel == "KEEP" else travel
    for name, length in carried(rig).items():
        assert length == pytest.approx(1.2 * (name == carrier), abs=0.05 if name == carrier else 1e-3)
    assert report.footing.worst_slide < 1e-3 * LEG and api.check_feet(rig).footing.worst_slide < 1e-3 * LEG
    if carrier != "IN_PLACE":
        Played(rig).assert_planted(LEG)


def test_in_place_on_a_parent_that_moves_is_warned_of():
    rig, _ = clip(length=2)
    rig.parent = empty((0, 0, 0), "Raft")
    animate(rig.parent, "location", (1, 100), [(0, 0, 0), (3, 0, 0)])
    rig.surefoot.plant.travel = "IN_PLACE"
    assert "'Raft', which still moves" in " ".join(api.plant(rig).warnings)


def test_in_place_every_planted_foot_goes_at_the_belts_one_speed():
    rig, _ = clip(length=0, cycle="IN_PLACE", speed=1.2, cadence=1)
    rig.scale.z, rig.surefoot.plant.travel = 1.1, "IN_PLACE"
    api.plant(rig)
    steps = np.concatenate([np.diff(track, axis=0) for track in Played(rig).held()])
    assert np.abs(steps - steps.mean(0)).max() < 3e-4 and steps[0] == pytest.approx((0, 1.2 / 24, 0), abs=0.002)


def test_a_root_bone_is_added_and_turns_with_the_body():
    rig, _ = clip(length=0, path=grounds.path([(0, 0, 0), (0, -3, 0), (1, -4, 0), (4, -4, 0)]))
    edit(rig, lambda bones: bones.remove(bones["root"]))
    before, rig.surefoot.plant.travel = Played(rig), "ROOT"
    assert "root_added" in [warning.code for warning in api.plant(rig).warnings]
    after, root = Played(rig), rig.pose.bones["hips"].parent.name
    after.assert_planted(LEG)
    assert dist(after.track("head"), before.track("head")).max() < 0.03 * LEG
    assert dist((after.track(root) - after.track("hips"))[:, :2]).max() < 0.25 * LEG
    assert degrees_apart(*after.poses[root][[0, -1]]) == pytest.approx(90, abs=8)


def test_a_custom_property_repeats_along_a_path(scene):
    rig, _ = clip(length=0, cycle="ROOT_MOTION", cadence=1)
    head = rig.pose.bones["head"]
    for frame, value in ((1, 0.0), (13, 1.0), (25, 0.0)):
        head["blink"] = value
        head.keyframe_insert('["blink"]', frame=frame)
    scene.frame_end, rig.surefoot.plant.path = 100, grounds.path([(0, 0, 0), (0, -9, 0)])
    api.plant(rig)
    assert [(go(frame), head["blink"])[1] for frame in (73, 85, 97)] == pytest.approx([0, 1, 0], abs=0.01)


def test_an_engines_helper_bones_follow_the_feet_through_walk_and_plant():
    def add_helpers(bones):
        above = bones.new("ik_foot_root")
        above.tail, above.parent = (0, 0.1, 0), bones["root"]
        for side in "LR":
            helper, foot = bones.new(f"ik_foot_{side.lower()}"), bones[f"foot.{side}"]
            helper.head, helper.tail, helper.parent = foot.head, foot.tail, above

    def apart():
        played = Played(rig)
        return max(dist(played.track(f"ik_foot_{side.lower()}"), played.track(f"foot.{side}")).max() for side in "LR")

    rig = walker(biped, 4, travel="ROOT")
    edit(rig, add_helpers)
    api.walk(rig)
    assert apart() < 1e-3 * LEG
    rig.surefoot.plant.ground = grounds.rough()
    api.plant(rig)
    assert apart() < 1e-3 * LEG


@pytest.mark.parametrize("job", ["walk", "plant"])
def test_footfalls_are_reported_and_marked_once(job):
    rig = walker(biped, 4) if job == "walk" else clip(length=4)[0]
    if job == "plant":
        drifting(rig)
    getattr(rig.surefoot, job).mark_footfalls = True
    for _ in range(2):
        report = getattr(api, job)(rig)
    landings = sorted((own.frame_start, own.leg) for own in report.footing.footfalls if own.lands)
    assert sorted((marker.frame, marker.name) for marker in bpy.data.actions[report.action].pose_markers) == landings
    assert len(landings) > 5 and all(a[1] != b[1] for a, b in zip(landings, landings[1:]))


@pytest.mark.parametrize("carrier", ["ROOT", "OBJECT"])
def test_planting_again_starts_where_the_source_does_wherever_the_playhead_is(carrier):
    rig, _ = clip(length=3)
    for curve in [curve for curve in versions.active_curves(rig) if '"root"' in curve.data_path]:
        versions.active_channels(rig).fcurves.remove(curve)
    before = Played(rig).track("hips")
    for travel in (carrier, carrier, "KEEP"):
        rig.surefoot.plant.travel = travel
        api.plant(rig)
        assert dist(Played(rig).track("hips"), before).max() < 0.03 * LEG  # which leaves the playhead at the end
