"""Thin operators: context in, one `api` call, report out."""

from . import (
    chains,
    creature,
    drag_tool,
    driving,
    examples,
    holds,
    likeness,
    limits,
    marks,
    planting,
    pose_setup,
    solving,
    turning,
    walking,
)

CLASSES = (
    *chains.CLASSES,
    *solving.CLASSES,
    *limits.CLASSES,
    *creature.CLASSES,
    *walking.CLASSES,
    *marks.CLASSES,
    *planting.CLASSES,
    *likeness.CLASSES,
    *examples.CLASSES,
    *drag_tool.CLASSES,
    *turning.CLASSES,
    *pose_setup.CLASSES,
    *holds.CLASSES,
    *driving.CLASSES,
)
