"""The Surefoot tab in the 3D viewport's sidebar. Panels only draw."""

from . import base, chains, creature, examples, handles, holds, likeness, limits, planting, posing, walking

_MODULES = (base, chains, creature, walking, planting, likeness, posing, holds, handles, examples, limits)
CLASSES = tuple(cls for module in _MODULES for cls in module.CLASSES)
