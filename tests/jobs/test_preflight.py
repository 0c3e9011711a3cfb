"""What holds for every job: its checks, its codes, and names given as one string."""

import copy
import inspect
import pickle

import bpy
import numpy as np
import pytest
from command import report, save, surefoot, walking_biped
from kit import arm, dist, empty, go, head, keys, push_down, refused, tail, where

from surefoot import api
from surefoot.examples import creatures, grounds

NEEDED = {
    "drag": {"bone": "hand.L"},
    "set_role": {"role": "HEAD"},
    "save_style": {"filepath": "style.json"},
    "load_style": {"filepath": "style.json"},
    "use_preset": {"preset": "STROLL"},
    "toggle_pin": {"bone": "hand.L"},
    "turn": {"bone": "hand.L", "axis": (0, 0, 1), "angle": 1},
    "drag_mark": {"to": (0, 0, 0)},
    "drag_limit": {"handle": "hinge_min", "to": (0, 0, 0)},
}
JOBS = [name for name in api.__all__ if inspect.isfunction(getattr(api, name)) and name != "add_example"]
BY_FRAME = {
    "bake": {},
    "bake_holds": {},
    "add_hold": {"bones": "hand.R"},
    "add_pick_up": {"bones": "hand.R"},
    "pick_up": {"bone": "hand.R", "frame_start": 8, "frame_end": 16},
    "add_contact": {},
    "check_feet": {},
    "drive": {"moves": [(1, 1, 0)]},
    "fit_limits": {},
    "plant": {},
    "walk": {},
    "walk_set": {},
}


def stretch_time():
    bpy.context.scene.render.frame_map_new = 200


def code_of(job, *arguments, **options):
    with pytest.raises(api.SurefootError) as refusal:
        job(*arguments, **options)
    return refusal.value.code


@pytest.mark.parametrize("name", JOBS)
def test_every_job_starts_with_the_preflight(name):
    job, options = getattr(api, name), NEEDED.get(name, {})
    assert code_of(job, grounds.winding(), **options) == "not_an_armature"
    rig = creatures.biped()
    rig.data.pose_position = "REST"
    assert code_of(job, rig, **options) == "wrong_mode"
    rig.data.pose_position, rig.surefoot.format_version = "POSE", 99
    assert code_of(job, rig, **options) == "newer_format"


@pytest.mark.parametrize("name", BY_FRAME)
def test_time_stretching_is_refused_by_every_job_that_counts_frames(name):
    rig = walking_biped(length=1)
    rig.surefoot.walk.path = grounds.winding(2)
    api.add_chain(rig, bones="hand.L"), api.add_hold(rig, bones="hand.R", frame_start=2, frame_end=4)
    options = dict(BY_FRAME[name])
    if name == "pick_up":
        go(options["frame_start"])
        options["target"] = empty(np.add(head(rig, "hand.R"), (0, -0.2, 0.1)))
    stretch_time()
    refused(rig, "Reset Time Stretching", getattr(api, name), **options)
    bpy.context.scene.render.frame_map_new = 100
    assert getattr(api, name)(rig, **options).summary


def test_an_example_is_refused_before_it_is_built():
    stretch_time()
    assert code_of(api.add_example, "BIPED") == "time_stretched" and not bpy.data.objects


@pytest.mark.every_blender
def test_a_pose_keyed_under_time_stretching_shows_on_its_own_frame():
    rig, chain = arm()
    stretch_time()
    for frame in (4, 30):
        go(frame)
        api.solve_and_key(rig)
    for frame in (4, 30):
        go(frame)
        assert dist(tail(rig), where(chain.target)) < 2e-4

    push_down(rig)
    rig.animation_data.action_blend_type = "COMBINE"
    assert code_of(api.solve_and_key, rig) == "time_stretched"


def test_one_string_is_one_name():
    rig = creatures.biped()
    api.add_chain(rig, bones="hand.L"), api.add_chain(rig, bones="hand.R")
    assert rig.surefoot.chains.keys() == ["hand.L", "hand.R"]
    for chain in rig.surefoot.chains:
        chain.target.location = np.multiply(chain.target.location, (0.7, 1, 1))
    right = head(rig, "hand.R")
    for job in (api.solve, api.solve_and_key, api.bake):
        assert [chain.name for chain in job(rig, chains="hand.L").chains] == ["hand.L"]
    assert dist(head(rig, "hand.R"), right) < 1e-6

    api.bake(rig), api.revert_bake(rig, chains="hand.R")
    assert {path.split('"')[1] for path, _ in keys(rig)} == {"arm.L", "forearm.L"}
    assert api.add_leg(rig, bones="foot.L").summary == "Added 1 leg"
    assert api.pin(rig, bones="foot.L").summary == "Pinned 1 bone"
    assert api.add_hold(rig, bones="foot.L").summary == "Added 1 hold"
    assert api.mirror_limits(rig, bones="shin.L").summary == "Mirrored 1 limit"
    assert api.copy_limits(rig, source="shin.L", bones="shin.R").summary.endswith("to 1 bone")
    assert code_of(api.fit_limits, rig, bones="shin.L") == "nothing_to_do"


def test_a_warning_is_a_string_with_a_code():
    rig, chain = arm()
    chain.target.animation_data_clear()
    chain.target.location = (0, 9, 0)
    (warning,) = api.solve(rig).warnings
    assert isinstance(warning, str) and "out of reach" in warning
    for same in (warning, copy.deepcopy(warning), pickle.loads(pickle.dumps(warning))):
        assert (same, same.code) == (str(warning), "out_of_reach")


def test_the_json_has_the_codes_and_advice_goes_by_them(tmp_path):
    arm()[1].target.delta_location = (0, 9, 0)
    source = save(tmp_path / "in.blend")
    made = report("bake", source)
    assert (made["error_code"], made["warning_codes"], len(made["warnings"])) == (None, ["out_of_reach"], 1)
    legless = report("walk", source, code=2)
    assert legless["error_code"] == "no_legs" and legless["error"].endswith("give --up or --stance.")
    # A name is no message, whatever it says.
    assert "lying down" not in report("walk", source, "--armature", "Found no legs", code=2)["error"]
    assert '"error_code": "bad_option"' in surefoot("dance", "--json").out
