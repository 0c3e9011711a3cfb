"""Plays a user in a real Blender window, for test_viewport.py.

Usage: blender --factory-startup --enable-event-simulate --python viewport_session.py -- RESULTS.json
A scenario is a generator: Blender handles events and redraws at each yield.
"""

import importlib.util
import json
import sys
import traceback
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Vector

ROOT = Path(__file__).resolve().parents[2]
spec = importlib.util.spec_from_file_location("surefoot", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)])
sys.modules["surefoot"] = surefoot = importlib.util.module_from_spec(spec)
spec.loader.exec_module(surefoot)
sys.path.insert(0, str(ROOT / "tests" / "support"))

import control_rigs  # noqa: E402
import kit  # noqa: E402

from surefoot.examples import grounds  # noqa: E402
from surefoot.panels import overlay  # noqa: E402
from surefoot.rig.overlays.limit_shapes import LimitShape  # noqa: E402


class User:
    def __init__(self):
        self.window = bpy.context.window_manager.windows[0]
        self.area = max(self.window.screen.areas, key=lambda area: area.width * area.height)
        self.region = next(region for region in self.area.regions if region.type == "WINDOW")
        self.view, self.at = self.area.spaces.active.region_3d, Vector((self.region.x + 300, self.region.y + 200))

    @property
    def rig(self):
        return bpy.data.objects["Armature"]

    def here(self):
        return bpy.context.temp_override(window=self.window, area=self.area, region=self.region)

    def look(self, centre, distance, degrees=(90, 0, 0), kind="ORTHO"):
        self.view.view_location, self.view.view_distance, self.view.view_perspective = centre, distance, kind
        self.view.view_rotation = Euler(np.radians(degrees)).to_quaternion()
        self.view.update()

    def start(self, build=lambda: kit.mixamo("")):
        """A fresh biped in Pose Mode, seen from the front, with the Drag tool."""
        with self.here():
            if bpy.context.mode != "OBJECT":
                bpy.ops.object.mode_set(mode="OBJECT")
            bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
            bpy.context.scene.tool_settings.use_keyframe_insert_auto = False
            bpy.context.scene.frame_set(1)
            build()
            bpy.ops.object.mode_set(mode="POSE")
            bpy.ops.wm.tool_set_by_id(name="surefoot.drag_tool")
        self.look((0, 0, 0.9), 3.5)
        yield from self.settle()

    def settle(self):
        with self.here():
            bpy.ops.ed.undo_push()
        yield

    def send(self, kind, value, **held):
        self.window.event_simulate(kind, value, x=round(self.at.x), y=round(self.at.y), **held)
        yield

    def tap(self, key, **held):
        yield from self.send(key, "PRESS", **held)
        yield from self.send(key, "RELEASE", **held)

    def point(self, place, **held):
        self.at = location_3d_to_region_2d(self.region, self.view, place) + Vector((self.region.x, self.region.y))
        yield from self.send("MOUSEMOVE", "NOTHING", **held)

    def grab(self, bone, by, **held):
        """Press on a joint and move it. The button stays down."""
        start = kit.head(self.rig, bone)
        yield from self.point(start)
        yield from self.send("LEFTMOUSE", "PRESS")
        yield from self.point(start + by, **held)
        return start

    def release(self):
        yield from self.send("LEFTMOUSE", "RELEASE")

    def turned(self):
        return {bone.name for bone in self.rig.pose.bones if bone.rotation_quaternion.angle > 1e-4}


PULL, PIXEL = np.array((-0.25, 0, -0.2)), 0.015


def a_drag_is_one_undo_step(user):
    before = kit.pose(user.rig)
    start = yield from user.grab("LeftHand", PULL / 2)
    yield from user.point(start + PULL)
    yield from user.release()
    assert kit.dist(kit.head(user.rig, "LeftHand"), start + PULL) < PIXEL
    assert user.turned() == {"LeftArm", "LeftForeArm"} and user.rig.animation_data is None
    yield from user.tap("Z", ctrl=True)
    assert np.allclose(kit.pose(user.rig), before, atol=1e-6)
    yield from user.tap("Z", ctrl=True, shift=True)
    assert kit.dist(kit.head(user.rig, "LeftHand"), start + PULL) < PIXEL


def escape_restores(user):
    before = kit.pose(user.rig)
    yield from user.grab("LeftHand", PULL)
    assert user.turned()
    yield from user.tap("ESC")
    yield from user.release()
    assert np.array_equal(kit.pose(user.rig), before)


def the_wheel_axes_and_shift(user):
    start = yield from user.grab("LeftHand", PULL)
    yield from user.send("WHEELUPMOUSE", "PRESS")
    assert user.turned() == {"LeftShoulder", "LeftArm", "LeftForeArm"}
    yield from user.tap("X")
    assert kit.dist(kit.head(user.rig, "LeftHand"), start + PULL * (1, 0, 0)) < PIXEL
    yield from user.tap("X")
    yield from user.point(start, shift=True)
    assert kit.dist(kit.head(user.rig, "LeftHand"), start + 0.9 * PULL) < PIXEL
    yield from user.release()


def clicked_pins_hold_and_the_drag_is_auto_keyed(user):
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    feet = {foot: kit.head(user.rig, foot) for foot in ("LeftFoot", "RightFoot")}
    for place in feet.values():
        yield from user.point(place)
        yield from user.tap("LEFTMOUSE", ctrl=True)
    start = yield from user.grab("Hips", (0, 0, -0.25))
    yield from user.release()
    kit.go(2)
    assert kit.dist(kit.head(user.rig, "Hips"), start - (0, 0, 0.25)) < PIXEL
    assert all(kit.dist(kit.head(user.rig, foot), place) < 1e-4 for foot, place in feet.items())
    assert ('pose.bones["Hips"].location', 1) in kit.keys(user.rig)


def a_control_rig_is_dragged_and_faded_and_leaves_no_copy(user):
    yield from user.start(lambda: setattr(control_rigs.hand_built(), "name", "Armature"))
    yield from user.grab("hand.L", PULL)
    yield from user.tap("ESC")
    yield from user.release()
    assert not control_rigs.posed(user.rig)
    start = yield from user.grab("hand.L", PULL)
    yield from user.release()
    assert kit.dist(kit.head(user.rig, "hand.L"), start + PULL) < PIXEL
    assert control_rigs.posed(user.rig) == {"ik_hand.L"}
    yield from user.tap("Z", ctrl=True)
    assert not control_rigs.posed(user.rig) and bpy.context.mode == "POSE"
    user.rig.surefoot.drag_fade = 3
    start = yield from user.grab("hips", (0, 0, -0.2))
    yield from user.release()
    assert kit.dist(kit.head(user.rig, "hips"), start - (0, 0, 0.2)) < PIXEL
    assert len(kit.curve(user.rig, 'pose.bones["hips"].location', 1).keyframe_points) == 7
    assert len(bpy.data.objects) == len(bpy.data.scenes) == 1 and bpy.context.mode == "POSE"


def a_rotation_handle_turns_the_head_and_is_undone(user):
    centre = yield from user.grab("Head", (0, 0, 0))
    yield from user.release()
    ring = 0.6 * bpy.context.preferences.view.gizmo_size * bpy.context.preferences.system.ui_scale
    yield from user.point(centre)
    middle = user.at.copy()
    for degrees in (44, 45):
        user.at = middle + ring * Vector((np.cos(np.radians(degrees)), np.sin(np.radians(degrees))))
        yield from user.send("MOUSEMOVE", "NOTHING")
    yield from user.send("LEFTMOUSE", "PRESS")
    user.at = middle + ring * Vector((np.cos(np.radians(70)), np.sin(np.radians(70))))
    yield from user.send("MOUSEMOVE", "NOTHING")
    yield from user.release()
    crown = kit.world(user.rig, "Head").col[1].normalized()
    assert (
        abs(np.degrees(np.arctan2(-crown.x, crown.z)) - 25) < 3 and kit.dist(kit.head(user.rig, "Head"), centre) < 1e-3
    )
    yield from user.tap("Z", ctrl=True)
    assert not user.turned()


def a_limit_handle_is_dragged_and_undone(user):
    bone = user.rig.pose.bones["LeftArm"]
    kit.hinge(bone, (0, 0, 1), -40, 40)
    user.rig.data.bones.active = bone.bone
    kit.versions.select(bone)
    user.look((0.2, 0, 1.4), 1)
    yield from user.settle()
    start, end = LimitShape(bone).handle("hinge_max", np.radians([40, 100])).T
    yield from user.point(start + 1e-3)
    yield from user.point(start)
    yield from user.send("LEFTMOUSE", "PRESS")
    for place in ((start + end) / 2, end):
        yield from user.point(place)
    yield from user.release()
    assert abs(np.degrees(bone.surefoot.hinge_max) - 100) < 3
    yield from user.tap("Z", ctrl=True)
    assert abs(np.degrees(user.rig.pose.bones["LeftArm"].surefoot.hinge_max) - 40) < 1e-3


def a_live_chain_follows_a_grab_and_its_undo(user):
    def gap():
        return kit.dist(kit.head(user.rig, "LeftHand"), kit.where(user.rig.surefoot.chains[0].target))

    with user.here():
        surefoot.api.add_chain(user.rig, bones=["LeftHand"])
        user.rig.surefoot.use_live = True
        kit.make_active(user.rig.surefoot.chains[0].target)
    yield from user.settle()
    start = kit.head(user.rig, "LeftHand")
    yield from user.point(start)
    for _ in range(2):
        yield from user.tap("G")
        yield from user.point(start + PULL)
        assert kit.dist(kit.head(user.rig, "LeftHand"), start) > 0.2 and gap() < 1e-4
        yield from user.tap("RET")
        yield from user.tap("Z", ctrl=True)
        assert kit.dist(kit.head(user.rig, "LeftHand"), start) < 1e-4
        yield from user.point(start)
    updates = []
    bpy.app.handlers.depsgraph_update_post.append(lambda *_: updates.append(1))
    yield from (None,) * 5
    bpy.app.handlers.depsgraph_update_post.pop()
    assert not updates


def a_live_chain_is_posed_on_the_render_thread(user):
    scene, rig, gaps = bpy.context.scene, user.rig, {}
    target = kit.mover([(0.5, -0.2, 1.4), (0.3, -0.3, 1.2)], (1, 3))
    kit.chain(user.rig, target, "LeftArm", "LeftHand", use_tail=False)
    user.rig.surefoot.use_live = True
    scene.camera = kit.link("Camera", bpy.data.cameras.new("Camera"))
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 8
    scene.render.filepath, scene.frame_end = bpy.app.tempdir, 3
    bpy.context.preferences.view.render_display_type = "NONE"
    seen = []

    def watch(_scene, depsgraph):
        if depsgraph.mode == "RENDER":
            seen[:] = [depsgraph]

    def measure(*_):
        shown, goal = (ob.evaluated_get(seen[0]) for ob in (rig, target))
        gaps[scene.frame_current] = kit.dist(shown.matrix_world @ shown.pose.bones["LeftHand"].head, goal.location)

    bpy.app.handlers.frame_change_post.append(watch)
    bpy.app.handlers.render_post.append(measure)
    with user.here():
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    while bpy.app.is_job_running("RENDER"):
        yield
    bpy.app.handlers.frame_change_post.remove(watch)
    bpy.app.handlers.render_post.remove(measure)
    assert len(gaps) == 3 and max(gaps.values()) < 1e-4, gaps


def driving_shows_steps_and_bakes_or_cancels(user):
    for last in ("ESC", "RET"):
        before = kit.pose(user.rig)
        with user.here():
            bpy.ops.surefoot.drive("INVOKE_DEFAULT", True)
        yield from user.send("W", "PRESS")
        heights = []
        while kit.head(user.rig, "Hips")[1] > -1 and len(heights) < 600:
            heights.append(kit.head(user.rig, "LeftFoot")[2])
            yield
        assert np.ptp(heights) > 0.03 and user.rig.animation_data is None
        yield from user.send("W", "RELEASE")
        yield from user.tap(last)
        if last == "ESC":
            assert np.allclose(kit.pose(user.rig), before, atol=1e-6) and not user.rig.surefoot.legs
    kit.go(bpy.context.scene.frame_end)
    assert kit.head(user.rig, "Hips")[1] < -1
    assert kit.dist(kit.head(user.rig, "Hips")[:2], kit.where(user.rig.surefoot.walk.leader)[:2]) < 0.1
    yield from user.tap("Z", ctrl=True)
    assert user.rig.surefoot.walk.leader is None and user.rig.animation_data is None


def disabling_takes_the_tool_and_the_overlay_away(user):
    def traces():
        configs = bpy.context.window_manager.keyconfigs
        configs = configs.default, configs.addon  # Blender keeps its merged copy until it quits
        maps = [keymap.name for config in configs for keymap in config.keymaps if "Surefoot" in keymap.name]
        tools = [tool.idname for tool in bpy.context.workspace.tools if tool.idname.startswith("surefoot")]
        return maps, tools, list(overlay._handlers)

    assert all(traces())
    with kit.switched_off():
        yield from user.point((0, 0, 1))
        yield
        assert not any(traces()), traces()
    yield from user.start()
    assert len(traces()[2]) == 1
    yield from a_drag_is_one_undo_step(user)


def a_mark_is_dragged_along_its_path_and_undone(user):
    walk = user.rig.surefoot.walk
    with user.here():
        walk.path = grounds.path([(0, 0, 0), (2, 0, 0), (2, 0.1, 0), (4, 0.1, 0)])
        bpy.ops.surefoot.add_mark()
    user.look((2, 0, 0.5), 6)
    yield from user.settle()
    for place in ((1.9, 0, 0.3), (2.001, 0, 0), (2, 0, 0)):  # the path is read a moment after the first redraw
        user.area.tag_redraw()
        yield from user.point(place)
    yield from user.send("LEFTMOUSE", "PRESS")
    for place in ((1.5, 0, 0.2), (1, 0, 0.4)):
        yield from user.point(place)
    yield from user.release()
    assert abs(walk.marks[0].at - 1 / 4.1) < 0.01
    yield from user.tap("Z", ctrl=True)
    assert user.rig.surefoot.walk.marks[0].at == 0.5


def the_preview_follows_a_grab_of_the_path_and_its_undo(user):
    def hips_come_to(x):
        for _ in range(100):
            if abs(kit.head(user.rig, "Hips")[0] - x) < 0.1 and kit.head(user.rig, "Hips")[1] < -0.5:
                return
            yield
        raise AssertionError(f"The hips are at {kit.head(user.rig, 'Hips')}")

    with user.here():
        bpy.ops.object.mode_set(mode="OBJECT")
    walk = user.rig.surefoot.walk
    walk.path, walk.use_preview = grounds.path([(0, 0, 0), (0, -4, 0)]), True
    kit.go(50)
    user.rig.select_set(False)
    walk.path.select_set(True)
    yield from hips_come_to(0)
    yield from user.settle()
    yield from user.point((0, 0, 1))
    yield from user.tap("G")
    yield from user.point((0.8, 0, 1))
    yield from hips_come_to(0.8)
    yield from user.tap("RET")
    yield from user.tap("Z", ctrl=True)
    yield from hips_come_to(0)
    user.rig.surefoot.walk.use_preview = False
    for _ in range(5):
        yield
    assert abs(kit.head(user.rig, "Hips")[1]) < 0.1 and not bpy.data.actions


def roles_are_drawn(user):
    with user.here():
        bpy.ops.surefoot.detect_legs()
    painted, paint = [], overlay._paint
    overlay._paint = lambda context, sketch: painted.append(paint(context, sketch) or sketch)
    user.rig.surefoot.body.show_roles = True
    user.area.tag_redraw()
    yield
    yield
    overlay._paint = paint
    assert {"thigh", "forearm", "head"} <= set(painted[-1].bones)


SCENARIOS = (
    a_drag_is_one_undo_step,
    escape_restores,
    the_wheel_axes_and_shift,
    clicked_pins_hold_and_the_drag_is_auto_keyed,
    a_control_rig_is_dragged_and_faded_and_leaves_no_copy,
    a_rotation_handle_turns_the_head_and_is_undone,
    a_limit_handle_is_dragged_and_undone,
    a_live_chain_follows_a_grab_and_its_undo,
    driving_shows_steps_and_bakes_or_cancels,
    a_live_chain_is_posed_on_the_render_thread,
    a_mark_is_dragged_along_its_path_and_undone,
    the_preview_follows_a_grab_of_the_path_and_its_undo,
    roles_are_drawn,
    disabling_takes_the_tool_and_the_overlay_away,
)


def session(scenarios, results):
    user, outcomes = User(), {}
    yield from user.tap("ESC")  # closes the splash screen
    for scenario in scenarios:
        try:
            yield from user.start()
            yield from scenario(user)
            outcomes[scenario.__name__] = ""
        except Exception:
            outcomes[scenario.__name__] = traceback.format_exc()
            yield from user.tap("ESC")
            yield from user.release()
    Path(results).write_text(json.dumps(outcomes))
    surefoot.unregister()
    with user.here():
        bpy.ops.wm.quit_blender()


def play(scenarios, results):
    bpy.context.preferences.view.use_save_prompt = bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.filepaths.temporary_directory = str(Path(results).parent)
    surefoot.register()
    steps = session(scenarios, results)
    bpy.app.timers.register(lambda: None if next(steps, True) else 0.03, first_interval=0.5, persistent=True)


if __name__ == "__main__":
    play(SCENARIOS, sys.argv[-1])
