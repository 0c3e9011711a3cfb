"""Viewport posing: operators, tools, and what must be attached to Blender besides classes."""

CLASSES: tuple[type, ...] = ()


def attach() -> None:
    pass


def detach() -> None:
    pass
