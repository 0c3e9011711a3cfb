"""The Surefoot tab in the 3D viewport's sidebar. Panels only draw."""

from . import chains, limits, posing

CLASSES = (*chains.CLASSES, *limits.CLASSES, *posing.CLASSES)
