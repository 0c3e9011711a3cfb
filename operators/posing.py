"""Viewport posing: its operators, and the tool and handlers that are attached to Blender besides."""

from ..api import live
from . import drag_tool, driving, pose_setup

CLASSES: tuple[type, ...] = (*drag_tool.CLASSES, *pose_setup.CLASSES, driving.SUREFOOT_OT_drive)


def attach() -> None:
    drag_tool.attach()
    live.attach()


def detach() -> None:
    live.detach()
    drag_tool.detach()
