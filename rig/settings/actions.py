"""`Action.surefoot`: which job made an action, and what its bakes replaced."""

from bpy.types import Action, PropertyGroup

from .format import format_version_property
from .properties import Items, collection, pointer, stored, switch, text, whole


@stored
class StoredRecord(PropertyGroup):
    """The arrays of a `Record` sit in this group's ID properties."""

    data_path: str = text("Data Path", "The property that was baked")
    job: str = text("Job", "BAKE or WALK. To each, the keys of the other are the animator's own", default="BAKE")
    slot: int = whole("Slot", "Handle of the action slot that was baked; 0 before slots existed")


@stored
class ActionSettings(PropertyGroup):
    format_version: int = format_version_property()
    records: Items[StoredRecord] = collection("Records", "The keys that bakes replaced", StoredRecord)
    made_by: str = text("Made By", "WALK or PLANT, if one of those jobs made this action")
    source: Action = pointer("Source", "The action that the walk or plant started from", Action)
    source_slot: int = whole("Source Slot", "Handle of the source's slot")
    is_shot: bool = switch("Shot", "The walk is blended into other animation")
    planted_with: str = text("Planted With", "A digest of all that the contacts were found from")
    made_by_bake: bool = switch("Made by Bake", "A bake created this action, so reverting removes it")
