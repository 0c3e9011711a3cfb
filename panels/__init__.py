"""The Surefoot tab in the 3D viewport's sidebar. Panels only draw."""

from . import chains, creature, limits, planting, posing, walking

CLASSES = (*chains.CLASSES, *limits.CLASSES, *creature.CLASSES, *walking.CLASSES, *planting.CLASSES, *posing.CLASSES)
