"""What a bone's name says about it."""

from __future__ import annotations

import re

from ..skeleton import Skeleton

_TWIST = re.compile(r"twist|(?<![a-z])roll(?![a-z])", re.IGNORECASE)
_END_MARKER = re.compile(r"(^|[^a-z])(end|tip|nub|leaf)([^a-z]|$)|(?-i:[a-z]End$)", re.IGNORECASE)


def without_namespace(name: str) -> str:
    return name.rpartition(":")[2]


def is_twist_bone(name: str) -> bool:
    name = without_namespace(name)
    return bool(_TWIST.search(name) or re.search(r"[a-z]Roll(?![a-z])", name))


def is_end_marker(skeleton: Skeleton, bone: str) -> bool:
    """Whether a bone only marks where its parent ends."""
    is_last = not skeleton.children_of(bone) and bool(skeleton[bone].parent)
    return is_last and (bool(_END_MARKER.search(without_namespace(bone))) or skeleton.has_added_leaves)
