"""Untidy rigs: each gives the right pose, or a refusal that changes nothing."""

import bpy
import numpy as np
import pytest
from kit import (
    BENT,
    animate,
    arm,
    chain,
    curve,
    degrees_apart,
    dist,
    edit,
    empty,
    every_limb_solver,
    every_solver,
    go,
    head,
    keys,
    mixamo,
    mover,
    play,
    polyline,
    refused,
    reopen,
    tail,
    wanderer,
    where,
    world,
    worst_gap,
)
from mathutils import Quaternion

from surefoot import api
from surefoot.examples.building import BoneSpec, armature, link

INHERIT = ("FULL", "FIX_SHEAR", "ALIGNED", "AVERAGE", "NONE", "NONE_LEGACY")


@every_limb_solver
@pytest.mark.parametrize("doubled", [False, True])
def test_stub_tails_and_coincident_joints_solve_like_a_clean_rig(solver, doubled):
    joints = [(0, 0, 0.8), *[(0, -0.05, 0.4)] * (1 + doubled), (0, 0, 0)]
    rig = armature("Rig", [BoneSpec(f"b{i}", f"b{i - 1}", p, np.add(p, (0, 0, 0.01))) for i, p in enumerate(joints)])
    clean = polyline([joints[0], joints[1], joints[-1]])
    target, pole = empty((0.2, 0, 0.3)), empty((0, -1, 0.5))
    for ob in (rig, clean):
        chain(ob, target, solver=solver, pole_target=pole, use_tail=ob == clean)
        assert api.solve(ob).chains[0].reached
    assert dist(head(rig, 1), head(clean, 1)) < 1e-3


@every_limb_solver
@pytest.mark.parametrize("twist", ["plain", "mirrored", "unit scale", "carried", "squashed"])
def test_a_mixamo_rig_solves_in_world_space(scene, solver, twist):
    rig = mixamo()
    if twist == "mirrored":
        rig.scale.x *= -1
    elif twist == "squashed":
        rig.scale.y *= 1.4
    elif twist == "unit scale":
        scene.unit_settings.scale_length = 0.01
    elif twist == "carried":
        rig.parent = mover([(0, 0, 0), (0.1, -0.2, 0.05)], (1, 20))
        animate(rig.parent, "rotation_euler", (1, 20), [(0, 0, 0), (0, 0, 0.5)])
    go(1)
    foot = head(rig, "mixamorig:LeftFoot")
    target = mover([foot + np.array((0, 0, 0.1)), foot + np.array((0, -0.3, 0.3))], (1, 20))
    target.rotation_euler = (1, 0.2, 0.3)
    settings = chain(rig, target, "mixamorig:LeftUpLeg", "mixamorig:LeftFoot", use_tail=False, solver=solver)
    settings.pole_target, settings.use_rotation = empty((foot[0], -2, 0.8)), twist not in ("mirrored", "squashed")
    assert not api.bake(rig).warnings
    assert worst_gap(rig, settings) < 1.2e-4
    assert head(rig, "mixamorig:LeftLeg")[1] < head(rig, "mixamorig:LeftFoot")[1]
    assert not settings.use_rotation or degrees_apart(world(rig, settings.tip), target.matrix_world) < 0.05


@pytest.mark.parametrize("mode", INHERIT)
@pytest.mark.parametrize("inherit_rotation", [True, False])
@pytest.mark.parametrize("scaled", [0, 1, 2])
@pytest.mark.parametrize("joints", [2, 3])
def test_uneven_scale_lands_on_target(mode, inherit_rotation, scaled, joints):
    rig = polyline([(0.2, -0.5, 0), *BENT, (0.1, 2.4, 0.1)][: joints + 2])
    rig.pose.bones[scaled].scale, rig.pose.bones[0].rotation_quaternion = (1, 1.3, 1), Quaternion((0.2, 0, 0.1))
    for bone in rig.data.bones[1:]:
        bone.inherit_scale, bone.use_inherit_rotation = mode, inherit_rotation
    settings = chain(rig, wanderer(), "b1")
    assert not api.bake(rig).warnings
    assert worst_gap(rig, settings) < 3e-4


@every_solver
def test_keyed_scale_and_location_inside_a_chain(solver):
    rig, settings = arm(solver=solver)
    edit(rig, lambda bones: setattr(bones[1], "use_connect", False))
    animate(rig.pose.bones[0], "scale", (1, 20), [(1, 1, 1), (0.9, 1.2, -1)])
    curve(rig, 'pose.bones["b0"].scale', 2).keyframe_points[0].co.y = -1
    animate(rig.pose.bones[1], "location", (1, 20), [(0, 0, 0), (0.1, 0.1, 0)])
    curve(rig, 'pose.bones["b0"].scale', 2).update()
    assert not api.bake(rig).warnings
    assert worst_gap(rig, settings) < 2.5e-4


@pytest.mark.parametrize("kind", ["COPY_ROTATION", "IK", "DAMPED_TRACK"])
def test_an_overruling_constraint_is_refused_by_name(kind):
    rig, settings = arm()
    constraint = rig.pose.bones[1].constraints.new(kind)
    constraint.name, constraint.target = "Mine", empty((1, 1, 1))
    refused(rig, "bone 'b[01]' is posed by the constraint 'Mine' on 'b1'")
    constraint.enabled = False
    api.bake(rig)
    assert worst_gap(rig, settings) < 2e-4


def test_an_ik_constraint_further_down_is_refused_too():
    rig = polyline([*BENT, (0, 3, 0)])
    chain(rig, (0, 1, 0), tip="b1")
    rig.pose.bones[2].constraints.new("IK").target = empty((1, 1, 1))
    refused(rig, "constraint 'IK' on 'b2'", api.solve)


def test_a_driven_rotation_is_refused_by_name():
    rig, _ = arm()
    rig.pose.bones[0].driver_add("rotation_quaternion", 1).driver.expression = "0.1"
    refused(rig, "driver sets the rotation of bone 'b0'")


@pytest.mark.parametrize("job", [api.solve, api.bake])
def test_a_limit_constraint_is_measured_and_never_reported_as_a_reach(job):
    rig, settings = arm()
    limit = rig.pose.bones[1].constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.use_limit_x = "LOCAL", True
    go(1)
    report = job(rig)
    assert report.chains[0].frames_reached == 0
    assert report.chains[0].worst_gap >= dist(tail(rig), where(settings.target)) - 1e-5 > 0.1
    assert "'b1'" in report.warnings[1]


@pytest.mark.parametrize("name", ['say "hi"', "back\\slash", "mixamorig1:Arm", "左腕", 'a"].b["c'])
@pytest.mark.every_blender
def test_odd_bone_names_bake_and_revert(name):
    rig = polyline(BENT, [name, name + "2"])
    settings = chain(rig, wanderer())
    api.bake(rig)
    assert worst_gap(rig, settings) < 2e-4
    api.revert_bake(rig)
    assert not keys(rig)


@pytest.mark.every_blender
def test_a_chain_and_its_bake_follow_renamed_bones():
    rig, settings = arm()
    api.bake(rig)
    rig.data.bones[0].name, rig.data.bones[1].name = "spare", "b0"
    rig.data.bones[0].name = "b1"
    api.bake(rig)
    assert (settings.root, settings.tip) == ("b1", "b0")
    assert worst_gap(rig, settings) < 2e-4
    rig.data.bones[0].name = "upper"
    api.revert_bake(rig)
    assert not keys(rig)


def test_a_deleted_bone_is_named():
    rig, _ = arm()
    edit(rig, lambda bones: bones.remove(bones[1]))
    refused(rig, "no bone 'b1'")


def hide(ob, how):
    """Returns what shows the object again."""
    if how == "eye":
        ob.hide_set(True)
        return lambda: ob.hide_set(False)
    holder, name = ob, "hide_viewport"
    if how != "monitor":
        collection = bpy.data.collections.new("Away")
        bpy.context.scene.collection.children.link(collection)
        collection.objects.link(ob)
        bpy.context.scene.collection.objects.unlink(ob)
        holder, name = (
            (bpy.context.view_layer.layer_collection.children["Away"], "exclude")
            if how == "excluded"
            else (collection, name)
        )
    setattr(holder, name, True)
    return lambda: setattr(holder, name, False)


@pytest.mark.parametrize("how", ["eye", "monitor", "excluded", "collection"])
@pytest.mark.parametrize("what", ["rig", "target", "constrained target"])
@pytest.mark.parametrize("job", [api.solve, api.bake])
@pytest.mark.every_blender
def test_hidden_objects_are_never_stale(how, what, job):
    rig, settings = arm()
    animate(rig, "location", (1, 20), [(0, 0, 0), (0.1, 0.2, 0)])
    if what == "constrained target":
        follower = link("Follower")
        follower.constraints.new("COPY_LOCATION").target = settings.target
        settings.target = follower
    go(1)
    show = hide(rig if what == "rig" else settings.target, how)
    go(12)
    assert not job(rig).warnings
    show()
    assert worst_gap(rig, settings, [12]) < 2e-4


@pytest.mark.parametrize("job", [api.solve, api.bake, api.add_chain, api.snap_chain])
def test_rest_position_and_edit_mode_are_refused(job):
    rig, _ = arm()
    rig.data.pose_position = "REST"
    refused(rig, "'Rig' shows its Rest Position", job)
    rig.data.pose_position = "POSE"
    bpy.ops.object.mode_set(mode="EDIT")
    refused(rig, "'Rig' is in Edit Mode", job)


@pytest.mark.every_blender
def test_a_library_override_keeps_settings_and_keys(tmp_path):
    rig = polyline(BENT)
    animate(rig.pose.bones[0], "location", (1, 20), [(0, 0, 0), (0, 0.1, 0)])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, loaded):
        loaded.objects = ["Rig"]
    scene = bpy.context.scene
    scene.collection.objects.link(loaded.objects[0])
    with pytest.raises(api.SurefootError, match="library override"):
        api.bake(loaded.objects[0])
    rig = loaded.objects[0].override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    chain(rig, wanderer(), iterations=77)
    chain(rig, wanderer(), enabled=False)
    rig.pose.bones[1].surefoot.limit, rig.pose.bones[1].surefoot.hinge_max = "HINGE", 0.25
    api.bake(rig, frame_end=20)
    for _ in range(2):
        reopen(tmp_path)
    rig = bpy.data.objects["Rig", None]
    assert [(c.name, c.iterations, c.enabled) for c in rig.surefoot.chains] == [("b1", 77, True), ("b1.001", 30, False)]
    assert (rig.pose.bones[1].surefoot.limit, rig.pose.bones[1].surefoot.hinge_max) == ("HINGE", 0.25)
    assert worst_gap(rig, rig.surefoot.chains[0]) < 2e-4


def test_nan_in_a_target_is_refused_with_its_frame():
    rig, settings = arm()
    keyed = curve(settings.target, "location").keyframe_points
    keyed.foreach_set("co", [1, 0.5, 10, -0.4, 20, np.nan])
    refused(rig, r"on frame 1\d, 'Target' has a transform that is not a number")
    go(20)
    refused(rig, "'Target' has a transform that is not a number", api.solve)


@pytest.mark.parametrize("job", [api.solve, api.bake])
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda rig, c: setattr(rig, "scale", (1, 0, 1)), "'Rig' has a scale of zero"),
        (lambda rig, c: setattr(rig.pose.bones[1], "scale", (0, 0, 0)), "bone 'b1' of 'Rig' has a scale of zero"),
        (lambda rig, c: bpy.data.objects.remove(c.target), "no target"),
        (lambda rig, c: c.target.users_collection[0].objects.unlink(c.target), "'Target' was deleted"),
        (lambda rig, c: (setattr(c, "root", "b1"), setattr(c, "tip", "b0")), "root 'b1' is not above tip 'b0'"),
        (lambda rig, c: (setattr(c, "root", "b1"), setattr(c, "use_tail", False)), "Turn on Use Tail"),
        (lambda rig, c: setattr(c, "enabled", False), "no enabled chain"),
        (lambda rig, c: (setattr(c, "target", polyline(BENT)), setattr(c, "subtarget", "gone")), "no bone 'gone'"),
        (lambda rig, c: setattr(rig.surefoot, "format_version", 99), "Update Surefoot"),
    ],
)
def test_bad_input_is_refused(job, spoil, words):
    rig, settings = arm()
    spoil(rig, settings)
    refused(rig, words, job)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"frame_start": 9, "frame_end": 3}, "before it starts"),
        ({"frame_step": 0}, "frame step"),
        ({"frame_end": 2.5}, "whole frames"),
        ({"frame_end": 900_000}, "too many"),
        ({"chains": ["arm"]}, "no chain 'arm'. It has: b1"),
        ({"reduce": -1}, "Give a length"),
    ],
)
def test_bad_bake_options_are_refused(options, words):
    refused(arm()[0], words, **options)


@pytest.mark.parametrize("job", [api.solve, api.bake])
def test_chains_solve_parents_first_and_after_what_carries_their_target(job):
    rig, name = mixamo(), "mixamorig:{}".format
    prop = empty((0, 0, 0))
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", name("RightHand")
    chain(rig, prop, name("LeftArm"), name("LeftHand"), use_tail=False)
    chain(rig, (0, -0.35, 1.3), name("RightArm"), name("RightHand"), use_tail=False)
    chain(rig, (0.05, -0.15, 1.43), name("Spine"), name("Neck"), use_tail=False)
    assert not job(rig).warnings
    assert max(worst_gap(rig, settings, [1]) for settings in rig.surefoot.chains) < 1e-4


def test_a_later_refusal_undoes_the_chains_already_posed():
    rig = polyline([*BENT, (0, 3, 0.2), (0, 4, 0)])
    chain(rig, (0, 1.5, 0), tip="b1")
    chain(rig, (0, 3, 0), "b2")
    rig.pose.bones[3].scale = (0, 0, 0)
    for job in (api.solve, api.bake):
        refused(rig, "scale of zero", job)
    assert play(rig, [1])[0, 1, 1, 3] == pytest.approx(1)
