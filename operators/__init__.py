"""Thin operators: context in, one `api` call, report out."""

from . import chains, creature, examples, planting, posing, solving, walking

CLASSES = (
    *chains.CLASSES,
    *solving.CLASSES,
    *creature.CLASSES,
    *walking.CLASSES,
    *planting.CLASSES,
    *examples.CLASSES,
    *posing.CLASSES,
)
