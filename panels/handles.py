"""The handles on the active bone's limit. Each starts the Drag Limit operator."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Context, GizmoGroup
from mathutils import Matrix

from ..errors import SurefootError
from ..rig.overlays.limit_shapes import HANDLES, LimitShape
from ..rig.scene import versions
from ..rig.scene.channels import holder_of
from ..rig.scene.selection import is_shown
from ..rig.settings.access import settings_of
from .overlay import COLOURS, shows_overlays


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
            gizmo: Any = self.gizmos.new("GIZMO_GT_move_3d")
            self.handles[name] = gizmo
            gizmo.draw_options, gizmo.scale_basis = {"FILL", "FILL_SELECT", "ALIGN_VIEW"}, 0.08
            gizmo.color, gizmo.alpha = COLOURS["twist" if name.startswith("twist") else "swing"], 1
            gizmo.color_highlight, gizmo.alpha_highlight = (1, 1, 1), 1
            gizmo.target_set_operator("surefoot.drag_limit").handle = name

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


CLASSES = (SUREFOOT_GGT_limit,)
