"""Surefoot: inverse kinematics for Blender armatures, baked to plain keys.

Nothing is imported up here, so that the layers on arrays can be used without Blender.
"""

__version__ = "2.0.0"


def register() -> None:
    from . import registration

    registration.register()


def unregister() -> None:
    from . import registration

    registration.unregister()
