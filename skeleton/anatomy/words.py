"""Bone names cut into words, and what the usual naming families mean by them. Names are evidence, never required."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from enum import Flag, auto
from itertools import pairwise

from .names import without_namespace


class Says(Flag):
    """What a name says of its bone."""

    NOTHING = 0
    LEFT = auto()
    RIGHT = auto()
    GIRDLE = auto()
    THIGH = auto()
    LEG = auto()
    HEEL = auto()
    UPPER_ARM = auto()
    FOREARM = auto()
    HAND = auto()
    FINGER = auto()
    HEAD = auto()
    TAIL = auto()
    WING = auto()
    HANGING = auto()
    HELPER = auto()


# From Mixamo, Unreal, Rigify, Biped, VRM, Daz and CMU. Two words in a row are looked up as one, first.
_VOCABULARY = {
    Says.LEFT: "l left lf lft",
    Says.RIGHT: "r right rt rgt",
    Says.GIRDLE: "shoulder clavicle clav collar collarbone scapula shoulderblade pelvis hipjoint anchor",
    Says.THIGH: "thigh femur upleg upperleg legupper",
    Says.LEG: "leg lowerleg shin calf knee tibia hock horselink ankle foot toe toes ball paw hoof metatarsals",
    Says.HEEL: "heel",
    Says.UPPER_ARM: "arm upperarm uparm armupper shldr humerus",
    Says.FOREARM: "forearm lowerarm lowarm armlower elbow",
    Says.HAND: "hand wrist palm",
    Says.FINGER: "finger thumb index middle ring pinky little metacarpal carpal",
    Says.HEAD: "head skull",
    Says.TAIL: "tail",
    Says.WING: "wing wings feather",
    Says.HANGING: "hair ponytail pigtail twintail braid bang bangs skirt dress coat cape cloak cloth sleeve scarf "
    "ribbon belt strap ear ears antenna horn whisker breast bust sec armor armour",
    Says.HELPER: "ik pole target ctrl socket weapon prop footsteps attach camera",
}
_MEANINGS = {word: says for says, words in _VOCABULARY.items() for word in words.split()}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def cut(name: str) -> list[str]:
    """The words of a name, in lower case and without its namespace: "rig:LeftUpLeg2" gives left, up, leg."""
    return [word.lower() for word in _WORD.findall(without_namespace(name))]


def read_names(names: Sequence[str]) -> list[Says]:
    """What each name says, once the words that most of the names start with are taken off."""
    words = [cut(name) for name in names]
    while starts := Counter(own[0] for own in words if len(own) > 1):
        prefix, count = starts.most_common(1)[0]
        if count <= 0.75 * len(names):
            break
        words = [own[1:] if own[:1] == [prefix] else own for own in words]
    return [_meaning(own) for own in words]


def _meaning(words: list[str]) -> Says:
    says, joined = Says.NOTHING, set[int]()
    for index, (first, second) in enumerate(pairwise(words)):
        if first + second in _MEANINGS:
            says |= _MEANINGS[first + second]
            joined |= {index, index + 1}
    for index, word in enumerate(words):
        if index not in joined:
            says |= _MEANINGS.get(word, Says.NOTHING)
    return says & ~Says.HAND if Says.FINGER in says else says  # as "LeftHandIndex1"
