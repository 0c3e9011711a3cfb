"""Chains of plain objects."""

import bpy
import numpy as np
import pytest
from kit import animate, degrees_apart, dist, empty, go, keys, link, mover, polyline, reopen, where
from machines import box, crane, hinged, keep_transform, machine_chain, modelled_crane, parented, select, tracks
from mathutils import Vector

from surefoot import api
from surefoot.rig.overlays.sketch import sketch_machine

SWEEP = [(1, 1.5, 0.3), (0, 2.2, 1), (-1.5, 1.2, 1.6)], (1, 10, 20)
ELBOW = {"Upper": (0, 0, 1), "Lower": (0, 1, 0.2), "Hand": (0, 1, -0.2)}


def gap(tip, target, frames=range(1, 21)):
    return dist(*tracks([tip, target], frames)).max()


@pytest.mark.parametrize("solver", ["AUTO", "CCD", "FABRIK", "DLS"])
def test_a_crane_reaches_and_each_part_keeps_to_its_joint(solver):
    base, boom, ram, tool = crane()
    chain = machine_chain(base, tool, mover(*SWEEP), solver=solver)
    report = api.bake(base)
    assert not report.warnings and report.chains[0].reached and gap(tool, chain.target) < 3e-4
    for frame in range(1, 21):
        go(frame)
        off = [*base.rotation_euler[:2], *boom.rotation_euler[1:], *ram.rotation_euler, *ram.location.xz]
        assert np.abs(off).max() < 1e-5 and 1 <= ram.location.y <= 2
    assert {path for path, _ in keys(ram)} == {"location"} and not keys(tool)


def test_a_target_nearer_than_the_shortest_ram_is_missed_by_just_that_and_reported():
    base, _, _, tool = crane()
    chain = machine_chain(base, tool, mover([(1, 1.3, 0.3), (-1.5, 1.2, 1.6)], (1, 20)))
    report = api.bake(base)
    tip, target = tracks([tool, chain.target])
    least = np.maximum(1.5 - dist(target, (0, 0, 0.5)), 0)
    assert least.max() > 0.2 and np.abs(dist(tip, target) - least).max() < 5e-4
    assert report.chains[0].worst_gap == pytest.approx(least.max(), abs=5e-4)
    assert [warning.code for warning in report.warnings] == ["out_of_reach"]


@pytest.mark.every_blender
@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "AXIS_ANGLE"])
def test_parts_that_were_turned_and_scaled_in_object_mode_move_as_clean_ones_do(mode):
    clean, untidy, target = crane(), modelled_crane(mode), mover(*SWEEP)
    for parts in (clean, untidy):
        machine_chain(parts[0], parts[-1], target)
        assert not api.bake(parts[0]).warnings
    assert dist(tracks(clean), tracks(untidy)).max() < 1e-3 and gap(untidy[-1], target) < 3e-4


def test_deltas_a_mirrored_parent_and_a_moving_bone_above_are_allowed_for():
    base, boom, ram, tool = crane()
    truck = polyline([(0, -0.5, 0), (0, 0, 0)])
    animate(truck.pose.bones[0], "location", (1, 20), [(0, 0, 0), (0.1, 0.1, 0)])
    truck.scale.x, base.parent, base.parent_type, base.parent_bone = -1, truck, "BONE", "b0"
    boom.delta_rotation_euler, ram.delta_location, ram.delta_scale = (0.2, 0, 0.1), (0, -0.1, 0), [0.9] * 3
    chain = machine_chain(base, tool, mover(*SWEEP))
    assert not api.bake(base).warnings and gap(tool, chain.target) < 3e-4


@pytest.mark.parametrize("solver", ["TWO_BONE", "CCD", "FABRIK", "DLS"])
def test_an_elbow_of_objects_faces_its_pole(solver):
    upper, lower, hand = parented(ELBOW)
    machine_chain(upper, hand, (0, 1.4, 1), solver=solver, pole_target=empty((3, 0.7, 1), "Pole"))
    assert not api.solve(upper).warnings
    assert dist(where(hand), (0, 1.4, 1)) < 3e-4 and dist(where(lower), (0.7416, 0.7, 1)) < 5e-3


def test_six_hinges_place_and_turn_a_tool():
    parts = parented({f"Axis {index}": (0, 0, rise) for index, rise in enumerate((0, 0.4, 0.6, 0.3, 0.3, 0.1))})
    for part, axis in zip(parts, "ZXXZXZ"):
        hinged(part, np.eye(3)["XYZ".index(axis)], -170, 170)
    target = mover([(0.5, -0.5, 0.5), (-0.3, -0.7, 0.7)], (1, 20))
    target.rotation_euler = (2.6, 0.2, 0)
    machine_chain(parts[0], parts[-1], target, use_rotation=True, tip_offset=(0, 0, 0.1))
    assert not api.bake(parts[0]).warnings
    for frame in (1, 9, 20):
        go(frame)
        assert dist(parts[-1].matrix_world @ Vector((0, 0, 0.1)), where(target)) < 3e-4
        assert degrees_apart(parts[-1].matrix_world, target.matrix_world) < 0.1


def test_rotation_locks_are_an_objects_own_limit():
    upper, lower, hand = parented(ELBOW)
    upper.rotation_euler.x, upper.lock_rotation, lower.lock_rotation = 0.3, (True, True, False), (False, True, True)
    machine_chain(upper, hand, (1, 1, 0.5))
    api.solve(upper)
    assert np.abs([upper.rotation_euler.x - 0.3, upper.rotation_euler.y, *lower.rotation_euler[1:]]).max() < 1e-5
    assert upper.rotation_euler.z == pytest.approx(-np.pi / 4, abs=0.01)


def test_limits_count_from_the_rest_through_solves_bakes_and_a_saved_file(tmp_path):
    base, _, _, tool = crane()
    machine_chain(base, tool, (0, 9, 0.5))
    for job in (api.solve, api.solve, api.bake):
        job(base)
    reopen(tmp_path)
    api.bake(bpy.data.objects["Base"])
    assert dist(tracks([bpy.data.objects["Tool"]]), (0, 2.5, 0.5)).max() < 1e-4


def test_a_part_that_was_tilted_off_its_hinge_is_named_until_its_rest_is_set():
    base, _, _, tool = crane()
    chain = machine_chain(base, tool, (0, 2, 1))
    api.solve(base)
    base.rotation_euler = (0, 0.5, 0)
    assert "'Base' was turned 28.6° back onto its hinge" in api.solve(base).warnings[0]
    base.rotation_euler = (0, 0.5, 0)
    api.set_rest(base, bones="Base")
    assert not api.solve(base).warnings and gap(tool, chain.target, [1]) < 3e-4
    assert base.matrix_world.col[2].x == pytest.approx(np.sin(0.5), abs=1e-5)


@pytest.mark.every_blender
def test_live_follows_in_the_same_update_and_does_not_depend_on_the_way_there():
    base, _, ram, tool = crane()
    chain = machine_chain(base, tool, (1, 1.5, 0.3), influence=0.5)
    base.surefoot.use_live, seen = True, []
    for place in [(1, 1.5, 0.3), (-1, 2, 1), (1, 1.5, 0.3)]:
        chain.target.location = place
        seen.append(where(tool))
    assert dist(seen[0], seen[2]) < 1e-5 < 0.5 < dist(seen[0], seen[1])
    assert ram.location.y - 1 == pytest.approx((dist((1, 1.5, -0.2)) - 1.5) / 2, abs=1e-3)
    chain.influence, chain.target.location = 1, (-1, 2, 1)
    assert dist(where(tool), (-1, 2, 1)) < 3e-4


def test_a_bake_is_reverted_on_every_part_and_a_refused_one_changes_none():
    base, boom, ram, tool = crane()
    animate(boom, "rotation_euler", (1, 20), [(0, 0, 0), (0.4, 0, 0)])
    animate(ram, "location", (1, 20), [(0, 1, 0), (0, 1.2, 0)])
    machine_chain(base, tool, mover(*SWEEP))
    before = [keys(part) for part in (base, boom, ram)], tracks([tool])
    api.bake(base, reduce=0.01, frame_step=1)
    assert 2 < len(keys(ram)["location", 1]) < 20 and gap(tool, base.surefoot.chains[0].target) < 0.0103
    api.revert_bake(base)

    def give_up(done):
        if done > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.bake(base, progress=give_up)
    assert [keys(part) for part in (base, boom, ram)] == before[0] and dist(tracks([tool]), before[1]).max() < 1e-6


def test_solve_and_key_keys_each_part():
    base, _, ram, tool = crane()
    chain = machine_chain(base, tool, mover(*SWEEP))
    for frame in (1, 20):
        go(frame)
        api.solve_and_key(base)
    assert gap(tool, chain.target, (1, 20)) < 3e-4 and len(keys(ram)["location", 1]) == 2


def test_a_duplicated_or_renamed_machine_keeps_its_chain():
    parts = crane()
    machine_chain(parts[0], parts[-1], (1, 1.5, 1))
    select(*parts)
    bpy.ops.object.duplicate()
    copy, parts[-1].name = bpy.data.objects["Base.001"], "Claw"
    copy.location.x = 2
    api.solve(copy), api.solve(parts[0])
    assert dist(where(bpy.data.objects["Tool.001"]), (1, 1.5, 1)) < 3e-4 > dist(where(parts[-1]), (1, 1.5, 1))


@pytest.mark.every_blender
def test_the_buttons_work_from_any_part_or_the_target():
    base, _, ram, tool = modelled_crane()
    before = tracks([tool], [1])
    select(base, tool)
    bpy.ops.surefoot.add_chain()
    holder = base.parent
    (chain,) = holder.surefoot.chains
    bpy.ops.surefoot.solve()
    chain.use_far_end = False
    assert (chain.root, chain.tip, chain.pole_target) == ("Base", "Tool", None)
    assert dist(tracks([tool], [1]), before).max() < 1e-4
    select(chain.target)
    chain.target.location = (1, 1.5, 1)
    bpy.ops.surefoot.bake()
    assert gap(tool, chain.target) < 3e-4
    select(ram)
    assert bpy.ops.surefoot.revert_bake() == {"FINISHED"} and not keys(ram)


def test_a_mesh_at_the_tip_reaches_with_its_far_end_after_its_scale_is_applied_too():
    upper, lower = box("Upper", (-0.1, 0, -0.1), (0.1, 1, 0.1)), box("Lower", (-1, 0, -1), (1, 1, 1))
    lower.location.y, lower.scale = 1, (0.1, 0.8, 0.1)
    keep_transform(lower, upper)
    api.add_chain(upper, bones="Lower")
    target = upper.surefoot.chains[0].target
    assert dist(where(target), (0, 1.8, 0)) < 1e-5
    select(lower)
    bpy.ops.object.transform_apply(location=False, rotation=False)
    target.location = (0.5, 1, 0.3)
    api.solve(upper)
    assert dist(lower.matrix_world @ Vector((0, 0.8, 0)), target.location) < 3e-4


def test_a_chain_stays_with_its_tip_when_another_part_takes_its_name():
    base, _, ram, tool = crane()
    chain = machine_chain(base, tool, (1, 1.5, 1))
    tool.name, ram.name = "Claw", "Tool"
    api.solve(base)
    assert chain.tip == "Claw" and gap(tool, chain.target, [1]) < 3e-4


def test_a_turret_and_a_lamp_aim():
    ring, barrel = parented({"Ring": (0, 0, 0), "Barrel": (0, 0, 1)})
    hinged(ring, (0, 0, 1)), hinged(barrel, (1, 0, 0), -20, 80)
    lamp = link("Lamp", bpy.data.lights.new("Lamp", "SPOT"))
    lamp.location = (0, 0, 5)
    for holder, tip, axis in ((ring, barrel, (0, 1, 0)), (lamp, lamp, (0, 0, -1))):
        api.add_chain(holder, bones=tip.name, goal="AIM")
        animate(holder.surefoot.chains[0].target, "location", (1, 20), [(3, 2, 2), (-2, 3, 1)])
        assert not api.bake(holder).warnings
        go(1)
        assert (tip.matrix_world.to_3x3() @ Vector(axis)).angle(Vector((3, 2, 2)) - tip.matrix_world.translation) < 2e-3
    assert abs(barrel.rotation_euler.z) < 1e-5 and abs(lamp.matrix_world.col[0].z) < 1e-3 < lamp.matrix_world.col[1].z


def two_arms():
    (trunk,) = parented({"Trunk": (0, 0, 0)})
    places = {"Upper": (0.3, 0, 1), "Lower": (0.5, 0.1, 0), "Hand": (0.5, -0.1, 0)}
    sides = [
        {f"{name}.{side}": (x * way, y, z) for name, (x, y, z) in places.items()} for side, way in zip("LR", (1, -1))
    ]
    return trunk, *(parented(side, trunk) for side in sides)


def test_mirror_gives_the_other_arm_the_mirror_image():
    trunk, left, right = two_arms()
    hinged(left[1], (0, 0, 1), -120, 0)
    machine_chain(left[0], left[2], empty((0.8, -0.4, 1.2), "Goal.L"), trunk, tip_offset=(0.1, 0, 0))
    api.add_keep_out(trunk, target=empty((0.8, 0.1, 1.2), "Ball"), radius=0.15)
    empty((-0.8, -0.4, 1.2), "Goal.R")
    api.mirror_chain(trunk), api.solve(trunk)
    assert dist(tracks(left, [1]) * (-1, 1, 1), tracks(right, [1])).max() < 2e-3
    assert dist(where(trunk.surefoot.chains[1].keep_out[0].target), (-0.8, 0.1, 1.2)) < 1e-5


def test_two_arms_share_a_trunk_of_objects():
    trunk, left, right = two_arms()
    hinged(trunk, (0, 0, 1))
    chains = [machine_chain(trunk, arm[2], (0.1 * way, 1.2 * way, 1)) for arm, way in ((left, 1), (right, -1))]
    assert not api.bake(trunk).warnings
    assert max(gap(arm[2], chain.target) for arm, chain in zip((left, right), chains)) < 1e-3
    assert trunk.rotation_euler.z > 0.3


def test_a_tail_of_objects_lags_and_settles():
    parts = parented({f"Link {index}": (0, 0.25 * bool(index), 0.02 * (index % 2)) for index in range(6)})
    chain = machine_chain(parts[0], parts[-1], mover([(-0.5, 0.9, 0), (0.5, 0.9, 0)], (2, 10)), lag=0.2)
    api.bake(parts[0], frame_end=80)
    assert gap(parts[-1], chain.target, [9]) > 0.05 and gap(parts[-1], chain.target, [80]) < 0.005


def test_limits_are_fitted_drawn_and_dragged():
    base, boom, ram, tool = modelled_crane()
    machine_chain(base, tool, (0, 3.5, 0.5))
    api.solve(base)
    select(ram)
    sketch = sketch_machine(base)
    assert dist(sketch.lines["pressed"][0].T, [(0, 1, 0.5), (0, 2, 0.5)]).max() < 1e-3
    assert sketch.gaps[0][1] == pytest.approx(1, abs=1e-3)
    api.drag_limit(base, handle="slide_max", to=(5, 2.5, 0.5), along=(1, 0, 0))
    assert ram.surefoot.joint.slide_max == pytest.approx(1.5, abs=1e-4)
    animate(boom, "rotation_euler", (1, 20), [(-np.pi / 2, 0, 0), (-1, 0, 0)])
    api.fit_limits(base, bones="Boom", margin=0)
    assert (boom.surefoot.joint.hinge_min, boom.surefoot.joint.hinge_max) == pytest.approx((0, np.pi / 2 - 1), abs=1e-4)


def test_what_cannot_work_is_refused_by_name():
    base, boom, ram, tool = crane()
    chain = machine_chain(base, tool, (1, 1.5, 1))

    def refusal(words):
        with pytest.raises(api.SurefootError, match=words):
            api.bake(base)
        assert not any(part.animation_data and part.animation_data.action for part in (base, boom, ram))

    chain.tip = empty((0, 0, 0), "Stranger").name
    refusal("no object 'Stranger' hangs from 'Base'")
    chain.tip, chain.target.parent = "Tool", ram
    refusal("in a loop")
    chain.target.parent = None
    boom.constraints.new("DAMPED_TRACK").target = chain.target
    refusal("'Boom' is posed by the constraint")
    boom.constraints.clear(), ram.driver_add("location", 1)
    refusal("a driver sets the location of 'Ram'")
    with pytest.raises(api.SurefootError, match="not an armature"):
        api.walk(base)
