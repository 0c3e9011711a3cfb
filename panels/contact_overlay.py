"""Draws a ring in the viewport on each point of a foot that is held on this frame."""

from typing import Any

import bpy
import numpy as np

from ..rig.focus import focused_rig
from ..rig.results import active_action

_HELD, _SLIDING = (0.2, 1.0, 0.4, 1.0), (1.0, 0.7, 0.1, 1.0)
_handles: list[Any] = []


def rings(rig: Any, frame: int) -> list[tuple[np.ndarray, bool]]:
    """For each contact that holds on `frame`: a closed line (N, 3) round it in the world, and whether it slides."""
    found: list[tuple[np.ndarray, bool]] = []
    action, around = active_action(rig), np.linspace(0, 2 * np.pi, 25)
    circle = np.column_stack([np.cos(around), np.sin(around), 0 * around])
    for leg in rig.surefoot.legs if action else ():
        hip = rig.pose.bones.get(leg.root)
        for contact in leg.contacts if hip else ():
            bone = (
                contact.frame_start <= frame <= contact.frame_end
                and contact.action == action
                and rig.pose.bones.get(contact.bone)
            )
            if bone:
                point = rig.matrix_world @ bone.matrix @ contact.point
                radius = 0.09 * (point - rig.matrix_world @ hip.head).length
                found.append((circle * radius + point[:], contact.slides))
    return found


def _draw() -> None:
    import gpu  # there is no GPU to touch under `blender -b`
    from gpu_extras.batch import batch_for_shader

    context = bpy.context
    rig = focused_rig(context)
    if rig is None or not rig.surefoot.plant.show_contacts or not context.space_data.overlay.show_overlays:
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    for line, slides in rings(rig, context.scene.frame_current):
        shader.uniform_float("viewportSize", (context.region.width, context.region.height))
        shader.uniform_float("lineWidth", 3.0)
        shader.uniform_float("color", _SLIDING if slides else _HELD)
        batch_for_shader(shader, "LINE_STRIP", {"pos": line.tolist()}).draw(shader)


def attach() -> None:
    if not bpy.app.background:
        _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def detach() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
