"""Walks over stairs, gaps, ledges and walls."""

import bpy
import numpy as np
import pytest
from feet import Played, box, collect, height_above, walker
from kit import animate, dist, empty, link, refused

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped, crawler, quadruped
from surefoot.rig.ground import pieces, trees
from surefoot.rig.scene.surfaces import world_triangles

SIZES = {biped: 0.92, quadruped: 0.59, crawler: 1.07}


def flight(rise, tread=0.28, count=8):
    steps = [(-3 - tread * step - 1e-4 * top, rise * (step + top)) for step in range(count) for top in (0, 1)]
    return grounds.strip([(3, 0), *steps, (-20, count * rise)], 6)


def pit(width, start=-6):
    return grounds.strip([(3, 0), (start, 0), (start, -3), (start - width, -3), (start - width, 0), (-40, 0)], 6)


def floor():
    return grounds.strip([(3, 0), (-40, 0)], 20)


def landings(played):
    """The frame and the ankle's place of each footfall, in turn."""
    found = []
    for leg in played.rig.surefoot.legs:
        down = np.zeros(len(played.frames) + 2, bool)
        for contact in played.contacts(leg):
            down[1:-1] |= (played.frames >= contact.frame_start) & (played.frames <= contact.frame_end)
        for start, stop in np.flatnonzero(np.diff(down)).reshape(-1, 2):
            found.append((start, played.track(leg.foot)[start + (stop - start) // 3]))
    frames, places = zip(*sorted(found, key=lambda own: own[0]))
    return np.array(frames), np.array(places)


def skin_depth(rig, height, frames):
    depths = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        depths.append(-np.nanmin(height(world_triangles(bpy.context.evaluated_depsgraph_get(), rig.children)[0])))
    return max(depths)


def gravity_during(played, bones, first, last):
    during = (played.frames > first) & (played.frames < last)
    heights = np.mean([played.track(bone)[during, 2] for bone in bones], 0)
    return -2 * np.polyfit(played.frames[during] / bpy.context.scene.render.fps, heights, 2)[0]


def longest_flight(played):
    down = sorted((c.frame_start, c.frame_end) for leg in played.rig.surefoot.legs for c in played.contacts(leg))
    ends = np.maximum.accumulate([end for _, end in down])
    return max(zip(ends, (start for start, _ in down[1:])), key=lambda span: span[1] - span[0])


@pytest.mark.every_blender
@pytest.mark.parametrize(("rise", "tread"), [(0.17, 0.28), (-0.17, 0.28), (0.2, 0.24), (-0.13, 0.36)])
@pytest.mark.thorough(keep=1)
def test_stairs_are_taken_tread_by_tread_and_slowly(rise, tread):
    rig = walker(biped, 9, ground=flight(rise, tread))
    report, played, height = api.walk(rig), Played(rig), height_above(rig.surefoot.walk.ground)
    played.assert_planted(0.92, height)
    assert not report.warnings and not report.jumps
    treads = np.rint((landings(played)[1][:, 2] - 0.07) / rise)
    assert np.diff(treads).max() == 1 and np.diff(treads).min() == 0
    assert all((treads == level).sum() == 1 for level in range(1, 8))
    hips = played.track("hips")
    on_them, speed = np.abs(hips[:, 1] + 3 + 4 * tread) < 2 * tread, -np.gradient(hips[:, 1])
    assert speed[on_them].mean() < 0.55 * speed.max()
    assert skin_depth(rig, height, played.frames[on_them][::2]) < 0.015
    lean = (played.track("neck") - hips)[on_them].mean(0)
    assert -lean[1] / lean[2] > 0.2 if rise > 0 else abs(lean[1] / lean[2]) < 0.15


def test_going_down_the_ball_lands_before_the_heel():
    rig = walker(biped, 9, ground=flight(-0.15, 0.36))
    api.walk(rig)
    played = Played(rig)
    frames, places = landings(played)
    slope = played.track("foot.L")[:, 2] - played.track("toe.L")[:, 2]
    left = frames[(places[:, 0] > 0) & (places[:, 2] < 0) & (places[:, 2] > -1)]
    assert len(left) > 2 and slope[left].min() > slope[0] + 0.02


def test_a_spiral_stair_is_climbed_past_its_own_treads_overhead():
    steps = [
        box((1.05 * np.cos(0.3 * at), 1.05 * np.sin(0.3 * at), 0.17 * at + 0.145), (1.5, 0.55, 0.05))
        for at in range(24)
    ]
    for at, step in enumerate(steps):
        step.rotation_euler.z = 0.3 * at
    turn = np.linspace(-0.9, 6.9, 60)
    rig = walker(biped, 0, ground_collection=collect(box((0, 0, -0.5), (9, 9, 1)), *steps))
    rig.surefoot.walk.path = grounds.path(np.c_[np.cos(turn), np.sin(turn), 0 * turn])
    report = api.walk(rig)
    heights = landings(Played(rig))[1][:, 2]
    assert report.worst_slide < 1e-3 and report.worst_penetration < 0.03 and not report.unreached
    assert heights[-1] == pytest.approx(24 * 0.17 + 0.07, abs=0.02) and np.diff(heights).max() < 0.25


@pytest.mark.parametrize("make", [quadruped, crawler])
@pytest.mark.parametrize("rise", [0.13, -0.13])
@pytest.mark.thorough(keep=1)
def test_more_legs_take_stairs_too(make, rise):
    rig = walker(make, 7, ground=flight(rise))
    assert not api.walk(rig).warnings
    Played(rig).assert_planted(SIZES[make], height_above(rig.surefoot.walk.ground))


def test_stepping_stones_are_stepped_on():
    stones = [box((0, -3.5 - 0.78 * at, -1), (1, 0.42, 2)) for at in range(5)]
    banks = [box((0, 0, -1), (2, 6, 2)), box((0, -10.15, -1), (2, 6, 2))]
    rig = walker(biped, 10, ground_collection=collect(*stones, *banks))
    report = api.walk(rig)
    assert not report.warnings and not report.jumps
    Played(rig).assert_planted(0.92, height_above(*stones, *banks))


def test_a_slope_of_forty_degrees_is_climbed_in_short_steps_and_its_penetration_is_the_skins():
    rig = walker(biped, 9, ground=grounds.strip([(3, 0), (-3, 0), (-6, 2.52), (-20, 2.52)]))
    report, played, height = api.walk(rig), Played(rig), height_above(rig.surefoot.walk.ground)
    played.assert_planted(0.92, height)
    along = landings(played)[1][:, 1]
    assert np.median(-np.diff(along[(along < -3.3) & (along > -5.7)])) < 0.5 * -np.diff(along).min()
    assert report.worst_penetration == pytest.approx(skin_depth(rig, height, played.frames[::2]), abs=0.012)


def test_a_platform_is_jumped_onto_and_down_from():
    ground = floor(), box((0, -6, 0.35), (4, 4, 0.7))
    rig = walker(biped, 12, ground_collection=collect(*ground))
    report, played, height = api.walk(rig), Played(rig), height_above(*ground)
    assert len(report.jumps) == 2 and not report.warnings
    played.assert_planted(0.92, height)
    assert played.track("hips")[np.abs(played.track("hips")[:, 1] + 6) < 1, 2].min() > 1.45
    assert skin_depth(rig, height, played.frames[::2]) < 0.015


def test_a_slope_of_forty_degrees_is_climbed_with_the_skin_above_it():
    ground = grounds.strip([(3, 0), (-2, 0), (-5, 3 * np.tan(np.radians(40))), (-12, 3 * np.tan(np.radians(40)))], 6)
    rig = walker(biped, 7, ground=ground)
    report, played = api.walk(rig), Played(rig)
    assert played.track("hips")[-1, 2] > 3.3
    assert skin_depth(rig, height_above(ground), played.frames[::2]) < report.worst_penetration + 0.01 < 0.04


@pytest.mark.parametrize("height", [0.7, 2.5])
def test_a_clip_that_goes_through_a_platform_or_a_wall_is_reported(height):
    rig = walker(biped, 6)
    api.walk(rig)
    rig.surefoot.plant.ground_collection = collect(floor(), box((0, -3, height / 2), (4, 1.4, height)))
    assert api.check_feet(rig).footing.worst_penetration == pytest.approx(0.7, abs=0.03)


@pytest.mark.every_blender
@pytest.mark.parametrize(
    ("make", "width", "settings"),
    [
        (biped, 1.8, {"gait": "RUN"}),
        (biped, 0.9, {}),
        (biped, 2, {"gait": "WALK"}),
        (quadruped, 1.5, {}),
        (crawler, 1, {}),
    ],
)
def test_a_gap_is_jumped_as_things_fall(make, width, settings):
    rig = walker(make, 13, ground=pit(width), **settings)
    report, played = api.walk(rig), Played(rig)
    assert len(report.jumps) == 1 and not report.warnings
    played.assert_planted(SIZES[make], height_above(rig.surefoot.walk.ground))
    assert min(track[0, 2] for track in played.held()) > -0.01
    assert gravity_during(played, [leg.root for leg in rig.surefoot.legs], *longest_flight(played)) == pytest.approx(
        9.81, rel=0.2
    )


def test_a_quadruped_leaves_from_its_hind_legs_and_lands_on_its_forelegs():
    bpy.ops.mesh.primitive_cylinder_add(radius=0.22, depth=3, location=(0, -4, 0.22), rotation=(0, np.pi / 2, 0))
    rig = walker(quadruped, 8, ground_collection=collect(bpy.context.object, floor()))
    report, played = api.walk(rig), Played(rig)
    first, last = np.searchsorted(played.frames, longest_flight(played))
    nose_up = played.track("arm.L")[:, 2] - played.track("thigh.L")[:, 2]
    assert len(report.jumps) == 1 and not report.warnings and nose_up[first] > 0.12 and nose_up[last] < -0.12


def test_a_jump_is_as_long_in_the_air_at_any_scale_of_the_same_life_size():
    def air_time(scale):
        bpy.data.batch_remove(bpy.data.objects)
        rig = walker(biped, 12, ground=pit(1.5), life_size=0.92)
        for ob in (rig, rig.surefoot.walk.ground, rig.surefoot.walk.path):
            ob.scale = (scale,) * 3
        api.walk(rig)
        return np.ptp(longest_flight(Played(rig)))

    assert abs(air_time(1) - air_time(50)) <= 1


@pytest.mark.parametrize(("make", "ahead"), [(biped, 0), (biped, 6), (quadruped, 4)])
def test_a_leader_that_leaves_the_ground_is_jumped_with(scene, make, ahead):
    leader, frames = empty((0, 0, 0)), np.arange(1, 121)
    heights = np.maximum(0.4 * (1 - ((frames - 60) / 8) ** 2), 0)
    animate(leader, "location", frames.tolist(), np.c_[0 * frames, -ahead * frames / 120, heights].tolist())
    scene.frame_end = 120
    rig = walker(make, 0, leader=leader)
    report, played = api.walk(rig), Played(rig)
    played.assert_planted(SIZES[make])
    first, last = longest_flight(played)
    assert len(report.jumps) == 1 and not report.warnings and abs((first + last) / 2 - 60) < 3
    hips = played.track("hips")[:, 2]
    assert hips.max() - hips[0] == pytest.approx(0.4, abs=0.1) and hips.min() < hips[0] - 0.1


def test_a_slow_leader_is_held_back_and_overtaken_to_clear_a_gap(scene):
    leader, scene.frame_end = empty((0, 0, 0)), 260
    animate(leader, "location", (1, 250), [(0, 0, 0), (0, -11, 0)])
    rig = walker(biped, 0, leader=leader, ground=pit(1.6, -4.5))
    report, played = api.walk(rig), Played(rig)
    assert len(report.jumps) == 1 and not report.warnings
    assert gravity_during(played, ["hips"], *longest_flight(played)) == pytest.approx(9.81, rel=0.2)
    assert played.track("hips")[-1, 1] == pytest.approx(-11, abs=0.1)


@pytest.mark.parametrize(
    "barrier", [lambda: box((0, -4, 1.5), (4, 1, 3)), lambda: grounds.strip([(-3.5, 0), (-3.5, 3)])]
)
def test_a_wall_is_named_by_the_frame_that_it_is_met_on(barrier):
    rig = walker(biped, 8, ground_collection=collect(floor(), barrier()))
    warning = api.walk(rig).warnings[0]
    frame = int(warning.split("frame")[1].strip("s ").replace(",", ".").split(".")[0])
    assert warning.code == "way_barred" and Played(rig, [frame]).track("hips")[0, 1] == pytest.approx(-3.5, abs=0.15)


def test_a_beam_at_head_height_is_not_walked_through_in_silence():
    rig = walker(biped, 6, ground_collection=collect(floor(), box((0, -3, 1.6), (4, 0.3, 0.4))))
    assert [warning.code for warning in api.walk(rig).warnings] == ["sinks"]


def test_a_clip_on_stairs_too_steep_for_its_stride_is_warned_of():
    rig = walker(biped, 8)
    api.walk(rig)
    rig.surefoot.plant.ground = flight(0.17)
    assert any("too steep for the stride" in warning for warning in api.plant(rig).warnings)


@pytest.mark.parametrize("points", [[(0, 0), (0, -9), (9, -9)], [(0, 0), (0, -9), (0.3, 0)]])
def test_a_runner_slows_for_a_corner_and_turns_with_steps(points):
    rig = walker(biped, 0, speed=4, path=grounds.path([(*point, 0) for point in points]))
    report, played = api.walk(rig), Played(rig)
    played.assert_planted(0.92)
    hips = played.track("hips")
    speed = dist(hips[1:], hips[:-1])
    assert not report.warnings and speed[dist(hips[1:], (0, -9, 0.9)).argmin()] < 0.4 * speed.max()
    assert hips[:, 2].min() > 0.78 and np.abs(np.diff(speed)).max() < 0.03


def clinging(make, ground, points):
    rig = walker(make, 0, ground=ground, use_cling=True, path=grounds.path(points), hurry=1.6)
    return rig, api.walk(rig), Played(rig)


def nearest(ground, points):
    return np.array(
        [(np.array(ground.closest_point_on_mesh(point)[1]) - point) for point in np.reshape(points, (-1, 3))]
    )


@pytest.mark.every_blender
@pytest.mark.parametrize("height", [4, -4], ids=["inside", "outside"])
@pytest.mark.thorough(keep=1)
def test_a_crawler_clings_round_corners_to_the_underside(height):
    corners = [(-3, 0), (-3, height), (2, height)]
    ground = grounds.strip([(2, 0), *corners], 6)
    rig, report, played = clinging(crawler, ground, [(0, 0, 0), *((0, y, z) for y, z in corners[:2]), (0, 0, height)])
    assert not report.warnings and played.slide < 1e-3
    assert np.abs(nearest(ground, [track[0] for track in played.held()])).max() < 0.01
    assert played.track("body")[-1, 2] == pytest.approx(height - 0.3, abs=0.08)
    assert dist(nearest(ground, played.track("body")), 0).min() > 0.12

    bpy.context.scene.frame_set(report.frame_end)  # it is upside down, and must not take that for its stance
    assert api.check_feet(rig).footing.worst_slide < 1e-3
    api.walk(rig)
    assert np.allclose(Played(rig).track("body"), played.track("body"), atol=2e-3)


def test_a_crawler_goes_over_a_sphere_on_a_path_drawn_above_it():
    bpy.ops.mesh.primitive_uv_sphere_add(radius=2)
    ball, turn = bpy.context.object, np.linspace(0, 4.5, 30)
    _, report, played = clinging(crawler, ball, 2.3 * np.c_[0 * turn, -np.sin(turn), np.cos(turn)])
    assert not report.warnings and played.slide < 1e-3
    assert np.abs(nearest(ball, [track[0] for track in played.held()])).max() < 0.01
    assert np.ptp(dist(played.track("body"), 0)) < 0.1 and played.track("body")[:, 2].min() < -2.1


def test_clinging_needs_a_ground():
    refused(walker(crawler, use_cling=True), "nothing to cling to", api.walk)


@pytest.fixture
def triangles_indexed(monkeypatch):
    counts, search_tree = [], trees.search_tree
    monkeypatch.setattr(
        trees, "search_tree", lambda points, faces: counts.append(len(faces)) or search_tree(points, faces)
    )
    return counts


def test_of_thirty_thousand_rocks_only_the_near_ones_are_unpacked(triangles_indexed):
    spots = np.random.default_rng(0).uniform(-100, 100, (30_000, 3)) * (1, 1, 0)
    scatter = link("Scatter", bpy.data.meshes.new("Scatter"))
    scatter.data.from_pydata(spots.tolist(), [], [])
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=2, radius=0.08)
    scatter.instance_type, bpy.context.object.parent = "VERTS", scatter
    rig = walker(biped, 8, ground_collection=collect(scatter, floor()))
    assert api.walk(rig).worst_slide < 1e-3
    assert 80 * 10 < sum(triangles_indexed) < 80 * 200


def test_a_mesh_far_from_the_route_is_never_read(monkeypatch):
    read, unpacked = [], pieces._unpacked
    monkeypatch.setattr(pieces, "_unpacked", lambda owner, mesh: read.append(owner.name) or unpacked(owner, mesh))
    api.walk(walker(biped, ground_collection=collect(floor(), box((60, 0, 0), (2, 2, 2)))))
    assert read == ["Ground"]


def test_a_drive_goes_on_to_the_real_edge_of_a_long_ground():
    ground = grounds.landscape(lambda x, y: 0 * x, np.linspace(-3, 3, 4), np.linspace(-200, 200, 401))
    rig = walker(biped, 0, ground=ground)
    report = api.drive(rig, moves=[(60, 3, 0)])
    assert Played(rig, [report.frame_end]).track("hips")[0, 1] == pytest.approx(-200, abs=0.5)


@pytest.mark.parametrize(
    ("centre", "size"),
    [((0, -3, 1.75), (4, 2, 0.3)), ((0, -3, 1.25), (4, 0.08, 0.05)), ((0.1, -3, 0.4), (0.1, 0.08, 0.8))],
    ids=["roof", "bar", "post"],
)
def test_what_cuts_the_body_between_its_joints_is_reported(centre, size):
    report = api.walk(walker(biped, ground_collection=collect(floor(), box(centre, size))))
    assert "sinks" in [warning.code for warning in report.warnings] and report.worst_penetration > 0.03


def test_a_gap_with_no_room_to_land_bars_the_way():
    banks = [box((0, -(near + far) / 2, -1), (4, far - near, 2)) for near, far in ((-2, 3), (4.3, 4.9), (6.2, 12))]
    report = api.walk(walker(biped, 9, ground_collection=collect(*banks)))
    assert report.warnings[0].code == "way_barred" and len(report.jumps) == 1


def test_a_wait_in_the_middle_of_a_jump_is_refused():
    rig = walker(biped, 12, ground=pit(1.5))
    api.add_mark(rig, at=6.75 / 12)
    rig.surefoot.walk.marks[0].wait = 1
    refused(rig, "'Mark', which is in the middle of a jump", api.walk)


def test_a_path_up_a_wall_asks_for_cling():
    path = grounds.path([(0, 0, 0), (0, -3, 0), (0, -3, 3), (0, -5, 3)])
    report = api.walk(walker(biped, 0, path=path, ground=floor()))
    assert any("Turn on Cling to climb" in warning for warning in report.warnings)


def test_an_edge_too_thin_to_cling_round_is_named():
    path = grounds.path([(0, 0, 0.06), (0, -4.02, 0.06), (0, -4.02, -0.06), (0, 0, -0.06)])
    report = api.walk(walker(crawler, 0, path=path, ground=box((0, 0, 0), (8, 8, 0.1)), use_cling=True))
    assert any("too thin" in warning for warning in report.warnings)


def test_a_step_that_stairs_leave_no_room_for_is_warned_of():
    rig = walker(biped, 7, ground=flight(0.17), show_footprints=True)
    api.walk(rig)
    on_them = min(rig.surefoot.walk.footprints, key=lambda entry: abs(entry.planned[1] + 4))
    assert "could be added" in api.add_footprint(rig, footprint=on_them.name).warnings[0]


@pytest.mark.parametrize("height", [0.7, 0.85, 1.0])
def test_both_feet_land_on_a_high_ledge(height):
    ground = collect(box((0, 0, -1), (4, 8, 2)), box((0, -8, height - 2), (4, 8, 4)))
    report = api.walk(walker(biped, 8, ground_collection=ground))
    assert len(report.jumps) == 1 and report.worst_penetration < 0.02
