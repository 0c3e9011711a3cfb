"""Stored settings for posing."""

CLASSES: tuple[type, ...] = ()


class PoseSettings:
    """The posing properties of `Object.surefoot`."""
