"""The handles on the active bone's limit, and on a walk's marks. Each starts the operator that drags it."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Context, GizmoGroup
from mathutils import Matrix

from ..errors import SurefootError
from ..rig.overlays.limit_shapes import HANDLES, LimitShape
from ..rig.overlays.marks import mark_places
from ..rig.scene import versions
from ..rig.scene.channels import holder_of
from ..rig.scene.selection import is_shown
from ..rig.settings.access import settings_of
from ..rig.settings.focus import focused_rig
from .overlay import COLOURS, shows_overlays


def _handle(group: GizmoGroup, operator: str, colour: tuple[float, ...]) -> Any:
    """Adds one to the group. Returns the properties that it starts the operator with."""
    gizmo: Any = group.gizmos.new("GIZMO_GT_move_3d")
    gizmo.draw_options, gizmo.scale_basis = {"FILL", "FILL_SELECT", "ALIGN_VIEW"}, 0.08
    gizmo.color, gizmo.alpha, gizmo.color_highlight, gizmo.alpha_highlight = colour, 1, (1, 1, 1), 1
    return gizmo.target_set_operator(operator)


class SUREFOOT_GGT_limit(GizmoGroup):
    bl_label = "Limit Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        bone = context.active_pose_bone if context.mode == "POSE" else None
        if bone is None or settings_of(bone).limit not in HANDLES or not shows_overlays(context):
            return False
        settings = settings_of(holder_of(bone))
        return (
            settings.show_handles and settings.show_limits != "NONE" and versions.is_selected(bone) and is_shown(bone)
        )

    def setup(self, context: Context) -> None:
        self.handles = {}
        for name in (name for names in HANDLES.values() for name in names):
            _handle(
                self, "surefoot.drag_limit", COLOURS["twist" if name.startswith("twist") else "swing"]
            ).handle = name
            self.handles[name] = self.gizmos[-1]

    def draw_prepare(self, context: Context) -> None:
        bone = context.active_pose_bone
        try:
            shape = LimitShape(bone)
            shown = HANDLES[settings_of(bone).limit] if shape.is_drawn else ()
        except SurefootError:
            shown = ()
        for name, gizmo in self.handles.items():
            gizmo.hide = name not in shown
            if name in shown:
                place = shape.handle(name, np.array([getattr(settings_of(bone), name)]))
                gizmo.matrix_basis = Matrix.Translation(place[:, 0].tolist())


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


CLASSES = (SUREFOOT_GGT_limit, SUREFOOT_GGT_marks)
