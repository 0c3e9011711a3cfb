"""The version of what Surefoot stores in a .blend file."""

from typing import Any

from bpy.props import IntProperty
from bpy.types import Action, Object

from ...errors import Code, SurefootError
from .access import settings_of

FORMAT_VERSION = 1
OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}


def format_version_property() -> Any:
    return IntProperty(
        name="Format Version",
        description="The layout in which Surefoot stored these settings",
        default=1,
        options={"HIDDEN"},
        override=OVERRIDABLE,
    )


def check_format(owner: Object | Action) -> None:
    """Refuse an object or action whose settings come from a newer release."""
    stored = settings_of(owner).format_version
    if stored > FORMAT_VERSION:
        raise SurefootError(
            f"'{owner.name}' has Surefoot settings in format {stored}, and this release reads up to "
            f"{FORMAT_VERSION}. Update Surefoot.",
            Code.NEWER_FORMAT,
        )


def stamp_format(owner: Object | Action) -> None:
    """Blender stores only properties that were set, so the version is set even at its default."""
    settings = settings_of(owner)
    if settings.format_version < FORMAT_VERSION or not settings.is_property_set("format_version"):
        settings.format_version = FORMAT_VERSION
