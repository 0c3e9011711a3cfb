"""The handles on the active bone's limit and rotation, and on a walk's marks. Each starts an operator."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Context, GizmoGroup, Object
from bpy_extras import view3d_utils
from mathutils import Matrix, Vector

from ..errors import SurefootError
from ..operators.drag_tool import is_drag_tool_active
from ..operators.interactive import line_of_sight
from ..rig.joints.lookup import active_joint
from ..rig.overlays.body import turning_axes
from ..rig.overlays.limit_shapes import HANDLES, LimitShape
from ..rig.overlays.marks import mark_places
from ..rig.overlays.sketch import joint_point
from ..rig.scene import versions
from ..rig.scene.channels import Joint, holder_of
from ..rig.scene.selection import is_shown
from ..rig.settings.access import has_settings, joint_settings, settings_of
from ..rig.settings.focus import focused_holder, focused_rig
from .overlay import COLOURS, shows_overlays

_EDGE_ON = 0.3  # a ring that is seen flatter would cover the dot in its middle


def _handle(group: GizmoGroup, operator: str, colour: tuple[float, ...]) -> Any:
    """Adds one to the group. Returns the properties that it starts the operator with."""
    gizmo: Any = group.gizmos.new("GIZMO_GT_move_3d")
    gizmo.draw_options, gizmo.scale_basis = {"FILL", "FILL_SELECT", "ALIGN_VIEW"}, 0.08
    gizmo.color, gizmo.alpha, gizmo.color_highlight, gizmo.alpha_highlight = colour, 1, (1, 1, 1), 1
    return gizmo.target_set_operator(operator)


def _limited(context: Context) -> tuple[Object, Joint] | None:
    """The active bone or part, if it is selected and its limit has handles, with what has its chains."""
    bone, ob = context.active_pose_bone if context.mode == "POSE" else None, context.active_object
    if bone and settings_of(bone).limit in HANDLES and versions.is_selected(bone) and is_shown(bone):
        return holder_of(bone), bone
    if context.mode == "OBJECT" and ob and has_settings(ob) and joint_settings(ob).limit in HANDLES and ob.select_get():
        holder = focused_holder(context)
        return (holder, ob) if active_joint(holder) == ob else None
    return None


class SUREFOOT_GGT_limit(GizmoGroup):
    bl_label = "Limit Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        if (found := _limited(context)) is None or not shows_overlays(context):
            return False
        return settings_of(found[0]).show_handles and settings_of(found[0]).show_limits != "NONE"

    def setup(self, context: Context) -> None:
        self.handles = {}
        for name in (name for names in HANDLES.values() for name in names):
            _handle(
                self, "surefoot.drag_limit", COLOURS["twist" if name.startswith("twist") else "swing"]
            ).handle = name
            self.handles[name] = self.gizmos[-1]

    def draw_prepare(self, context: Context) -> None:
        _, joint = _limited(context)
        try:
            shape = LimitShape(joint)
            shown = HANDLES[joint_settings(joint).limit] if shape.is_drawn else ()
        except SurefootError:
            shown = ()
        for name, gizmo in self.handles.items():
            gizmo.hide = name not in shown
            if name in shown:
                place = shape.handle(name, np.array([getattr(joint_settings(joint), name)]))
                gizmo.matrix_basis = Matrix.Translation(place[:, 0].tolist())


class SUREFOOT_GGT_turn(GizmoGroup):
    """Three rings, about the body's axes as the bone carries them."""

    bl_label = "Rotation Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        bone = context.active_pose_bone if is_drag_tool_active(context) else None
        return bool(bone and versions.is_selected(bone) and is_shown(bone) and turning_axes(bone) is not None)

    def setup(self, context: Context) -> None:
        theme, self.starts = context.preferences.themes[0].user_interface, []
        for colour in (theme.axis_x, theme.axis_y, theme.axis_z):
            ring: Any = self.gizmos.new("GIZMO_GT_dial_3d")
            ring.color, ring.alpha, ring.color_highlight, ring.alpha_highlight = colour, 0.8, (1, 1, 1), 1
            ring.line_width, ring.scale_basis = 3, 0.6
            self.starts.append(ring.target_set_operator("surefoot.turn"))

    def draw_prepare(self, context: Context) -> None:
        bone = context.active_pose_bone
        axes, joint = turning_axes(bone), Vector(joint_point(bone, False)[:, 0].tolist())
        pixel = view3d_utils.location_3d_to_region_2d(context.region, context.region_data, joint)
        for index, (ring, start) in enumerate(zip(self.gizmos, self.starts, strict=True)):
            ring.hide = axes is None or pixel is None
            if axes is not None and pixel is not None:
                start.bone, start.axis = bone.name, axes[:, index]
                ring.matrix_basis = Matrix.LocRotScale(joint, start.axis.to_track_quat("Z", "Y"), None)
                ring.hide = abs(line_of_sight(context, pixel)[1].dot(start.axis)) < _EDGE_ON


class SUREFOOT_GGT_marks(GizmoGroup):
    bl_label = "Walk Marks"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = focused_rig(context) if context.mode in ("OBJECT", "POSE") and shows_overlays(context) else None
        return bool(rig and settings_of(rig).walk.marks)

    def setup(self, context: Context) -> None:
        self.refresh(context)

    def refresh(self, context: Context) -> None:
        while len(self.gizmos) < len(settings_of(focused_rig(context)).walk.marks):
            options = _handle(self, "surefoot.drag_mark", COLOURS["mark"])
            options.mark = len(self.gizmos) - 1

    def draw_prepare(self, context: Context) -> None:
        self.refresh(context)
        rig = focused_rig(context)
        places = mark_places(rig).T.tolist()
        for index, gizmo in enumerate(self.gizmos):
            gizmo.hide = index >= len(places)
            if not gizmo.hide:
                gizmo.matrix_basis = Matrix.Translation(places[index])
                gizmo.scale_basis = 0.12 if index == settings_of(rig).walk.active_mark else 0.08


CLASSES = (SUREFOOT_GGT_limit, SUREFOOT_GGT_turn, SUREFOOT_GGT_marks)
