"""The Drag tool in Pose Mode's toolbar, and the operators that follow the mouse."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatVectorProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object, PoseBone, WorkSpaceTool
from bpy_extras import view3d_utils
from mathutils import Vector, geometry

from .. import api
from ..jobs.drag import Drag
from ..jobs.report import count_text, length_text
from ..rig.overlays.sketch import joint_point, joints_of
from ..rig.scene import versions
from ..rig.scene.channels import armature_of
from ..rig.settings.access import settings_of
from ..rig.settings.focus import focused_rig
from ..rig.settings.posing import LONGEST_FADE
from .base import Job
from .interactive import INTERNAL, Interactive, confirms, line_of_sight, pointer_of

_GRAB_RADIUS = 22  # pixels
_PRECISE = 0.1
_LONGER = {"WHEELUPMOUSE": 1, "PAGE_UP": 1, "WHEELDOWNMOUSE": -1, "PAGE_DOWN": -1}
_UNSAVED: Any = {"SKIP_SAVE"}


def _pixel(context: Context, point: Any) -> Vector | None:
    return view3d_utils.location_3d_to_region_2d(context.region, context.region_data, point)


def joint_under(context: Context, rig: Object, mouse: Vector) -> tuple[PoseBone, bool] | None:
    """The joint nearest the pointer; of those that lie on top of each other, the one nearest the eye."""
    found, scale = [], context.preferences.system.ui_scale
    for order, (bone, use_tail) in enumerate(joints_of(rig)):
        point = Vector(joint_point(bone, use_tail)[:, 0].tolist())
        pixel = _pixel(context, point)
        if pixel is not None and (away := (pixel - mouse).length / scale) < _GRAB_RADIUS:
            found.append((away, -(context.region_data.view_matrix @ point).z, order, (bone, use_tail)))
    nearest = min((entry[0] for entry in found), default=0)
    return min((entry[1:] for entry in found if entry[0] < nearest + 2), default=(None,))[-1]


class SUREFOOT_OT_drag(Interactive):
    """Drag a joint. Its limb follows within its limits, and pinned joints stay"""

    bl_idname = "surefoot.drag"
    bl_label = "Drag Joint"
    bl_options = {"REGISTER", "UNDO", "BLOCKING"}
    keys_shown = (
        (("EVENT_ESC",), "Cancel"),
        (("MOUSE_MMB",), "Wheel: Chain Length"),
        (("EVENT_X", "EVENT_Y", "EVENT_Z"), "Axis (with Shift: Plane)"),
        (("EVENT_SHIFT",), "Precise"),
    )

    bone: StringProperty(name="Bone", description="The bone whose joint moves", options=INTERNAL)
    use_tail: BoolProperty(name="Tail", description="Move the bone's tail, not its head", options=INTERNAL)
    offset: FloatVectorProperty(
        name="Move", description="How far the joint moves in the world", subtype="TRANSLATION", options=_UNSAVED
    )
    length: IntProperty(
        name="Chain Length", description="How many bones turn. 0 takes the whole limb", min=0, options=_UNSAVED
    )
    fade: IntProperty(
        name="Fade",
        description="Key the change over the clip, easing in and out over this many frames on either side",
        min=0,
        max=LONGEST_FADE,
        options=_UNSAVED,
    )

    def job(self, rig: Object) -> api.Report:
        return api.drag(
            rig,
            bone=self.bone,
            offset=self.offset,
            use_tail=self.use_tail,
            length=self.length,
            key=None,
            fade=self.fade,
        )

    def invoke(self, context: Context, event: Event) -> set[str]:
        rig = focused_rig(context)
        joint = joint_under(context, rig, pointer_of(event)) if context.region_data else None
        if joint is None:
            return {"PASS_THROUGH"}
        self.bone, self.use_tail = joint[0].name, joint[1]
        self.fade = self.fade or settings_of(rig).drag_fade
        try:
            self._drag = Drag(rig, self.bone, self.use_tail, self.length, self.fade)
        except api.SurefootError as error:
            return self.refused(error)
        for bone in rig.pose.bones:
            versions.select(bone, bone == joint[0])
        armature_of(rig).bones.active = joint[0].bone
        self._origin, self._axis, self._plane, self._moved = Vector(self._drag.origin.tolist()), "", False, False
        self._mouse, self._pointer = pointer_of(event), _pixel(context, self._origin)
        self._show(context)
        return self.begin(context)

    def restore(self, context: Context) -> None:
        self._drag.cancel()

    def follow(self, context: Context, event: Event) -> set[str]:
        drag, pressed = self._drag, event.value == "PRESS"
        if confirms(event):
            drag.close()
            return self.done(drag.finish()) if self._moved else {"FINISHED"}
        if event.type == "MOUSEMOVE" and pointer_of(event) != self._mouse:
            self._pointer += (pointer_of(event) - self._mouse) * (_PRECISE if event.shift else 1)
            self._mouse, self._moved = pointer_of(event), True
        elif event.type in _LONGER and pressed and drag.length:
            try:
                drag.set_length(max(1, drag.length + _LONGER[event.type]))
                self.length = drag.length
            except api.SurefootError as error:
                self.report({"WARNING"}, str(error))
        elif event.type in ("X", "Y", "Z") and pressed and not event.is_repeat:
            again = (self._axis, self._plane) == (event.type, event.shift)
            self._axis, self._plane = "" if again else event.type, event.shift
        else:
            return {"RUNNING_MODAL"}
        if self._moved:
            self.offset = self._offset(context)
            drag.move(self._origin + self.offset)
        self._show(context)
        return {"RUNNING_MODAL"}

    def _offset(self, context: Context) -> Vector:
        origin = self._origin
        free = (
            view3d_utils.region_2d_to_location_3d(context.region, context.region_data, self._pointer, origin) - origin
        )
        if not self._axis:
            return free
        axis = Vector([float(name == self._axis) for name in "XYZ"])
        eye, sight = line_of_sight(context, self._pointer)
        # Where the view runs along the axis or plane, the pointer names no point on it.
        if self._plane:
            hit = geometry.intersect_line_plane(eye, eye + sight, origin, axis) if abs(sight.dot(axis)) > 0.1 else None
            moved = free if hit is None else hit - origin
            return moved - moved.project(axis)
        nearest = geometry.intersect_line_line(origin, origin + axis, eye, eye + sight)
        return (nearest[0] - origin if nearest and abs(sight.dot(axis)) < 0.995 else free).project(axis)

    def _show(self, context: Context) -> None:
        turning = f"{count_text(self._drag.length, 'bone')} turning" if self._drag.length else "carried"
        held = f" {'locking' if self._plane else 'along'} {self._axis}" * bool(self._axis)
        context.area.header_text_set(f"{self.bone}: {length_text(context.scene, self.offset.length)}{held}, {turning}")


class SUREFOOT_OT_toggle_pin(Job):
    """Pin the joint under the pointer in position and rotation, then in position only, then free it"""

    bl_idname = "surefoot.toggle_pin"
    bl_label = "Pin Joint"
    bl_options = {"UNDO"}

    bone: StringProperty(name="Bone", description="The bone whose pin changes", options=INTERNAL)
    use_tail: BoolProperty(name="Tail", description="Pin the bone's tail, not its head", options=INTERNAL)

    def job(self, rig: Object) -> api.Report:
        return api.toggle_pin(rig, bone=self.bone, use_tail=self.use_tail)

    def invoke(self, context: Context, event: Event) -> set[str]:
        joint = joint_under(context, focused_rig(context), pointer_of(event)) if context.region_data else None
        if joint is None:
            return {"PASS_THROUGH"}
        self.bone, self.use_tail = joint[0].name, joint[1]
        context.area.tag_redraw()
        return self.execute(context)


class DragTool(WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "POSE"
    bl_idname = "surefoot.drag_tool"
    bl_label = "Surefoot Drag"
    bl_description = "Drag any joint, and its limb follows.\nCtrl-click a joint to pin it"
    bl_icon = "ops.pose.relax"
    bl_keymap = (
        ("surefoot.drag", {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        ("surefoot.toggle_pin", {"type": "LEFTMOUSE", "value": "PRESS", "ctrl": True}, None),
    )


def is_drag_tool_active(context: Context) -> bool:
    tool = context.workspace.tools.from_space_view3d_mode("POSE") if context.mode == "POSE" else None
    return tool is not None and tool.idname == DragTool.bl_idname


CLASSES = (SUREFOOT_OT_drag, SUREFOOT_OT_toggle_pin)


def attach() -> None:
    if not bpy.app.background:
        bpy.utils.register_tool(DragTool, after={"builtin.transform"}, separator=True)


def detach() -> None:
    if bpy.app.background:
        return
    bpy.utils.unregister_tool(DragTool)
    # Blender would leave the tool picked.
    for tool in (tool for workspace in bpy.data.workspaces for tool in workspace.tools):
        if tool.idname == DragTool.bl_idname:
            tool.idname = "builtin.select_box"
