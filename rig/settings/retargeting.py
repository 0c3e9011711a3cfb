"""`Object.surefoot.retarget`."""

from bpy.types import Action, Object, PropertyGroup

from .properties import Items, collection, object_of, pointer, stored, text, whole


@stored
class BonePair(PropertyGroup):
    name: str = text("Bone", "The bone of this armature")
    source: str = text("Follows", "The bone of the source that it follows. With none it rides on its parent")
    found: str = text("Found", "The bone that it was paired with by anatomy", options={"HIDDEN"})


@stored
class RetargetSettings(PropertyGroup):
    source: Object = object_of(("ARMATURE",), "Source", "The armature whose motion is taken")
    action: Action = pointer("Clip", "The source's clip. With none, the one that it plays", Action)
    pairs: Items[BonePair] = collection("Pairs", "Which bone follows which. Corrections are kept", BonePair)
    active_pair: int = whole("Active Pair", "The pair shown in the panel", min=0)


CLASSES = (BonePair, RetargetSettings)
