"""Pairs the bones of two bodies by what they are, and finds how each pair's stances differ."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...maths.rotations import arc
from ...maths.vectors import Array, Y, apply, dot, identity, multiply, norm, transpose
from ...skeleton.anatomy.words import cut
from .body import Body

_ALIKE = 0.005  # of a leg: links that differ by less are those of one skeleton
_BENDING = ("spine", "neck", "tail", "leg")  # lines that may have any number of bones
_SPREAD = 0.1  # links that are less out of line say nothing of a roll


@dataclass(frozen=True)
class Pair:
    """A bone turns as `source` does or, by `share`, as the `onward` one. `align` (3, 3, 1) first makes it lie alike."""

    source: str
    align: Array
    onward: str = ""
    share: float = 0.0


@dataclass(frozen=True)
class Pairing:
    """`pairs` are by the target's bones. They are `congruent` if they are one skeleton, at any size and in any pose."""

    pairs: dict[str, Pair]
    congruent: bool
    scale: float


def are_alike(source: Body, target: Body) -> bool:
    """Whether they have one body plan."""
    return source.words == target.words and sorted(source.keys("leg")) == sorted(target.keys("leg"))


def pair_bodies(source: Body, target: Body, hinges: Mapping[str, Array], chosen: Mapping[str, str]) -> Pairing:
    """`hinges` are a performance's. `chosen` overrules the source of some bones; an empty one leaves that unpaired."""
    blends = _by_anatomy(source, target)
    found = {bone: blend[0] for bone, blend in blends.items()}
    scale = target.length / source.length
    found |= _same_skeleton(source, target, found, scale)
    congruent = _is_congruent(source, target, found, scale)
    if congruent:
        blends = {bone: (own, "", 0.0) for bone, own in found.items()}
    else:
        blends |= _by_name(source, target, blends)
        backward = _bent_the_other_way(source, target)
        blends = {bone: blend for bone, blend in blends.items() if bone not in backward}
        if backward or not all(own in source.frames for own in source.lines["leg 0L"]) or source.plan != target.plan:
            scale = target.stature / source.stature  # their ankles are not the same joint
    blends |= {bone: (own, "", 0.0) for bone, own in chosen.items()}
    frames = source.frames | ({} if congruent else dict(hinges))
    aligns, pairs = {"": identity(1)}, dict[str, Pair]()
    for bone, parent in target.parents.items():
        own, onward, share = blends.get(bone, ("", "", 0.0))
        align = aligns[parent]
        is_leaf = congruent and not target.skeleton.children_of(bone)
        like = source.lines["tail"][0] if bone in target.lines["tail"] and own in source.lines["tail"] else own
        if like in frames and bone in target.frames and not is_leaf:
            align = multiply(frames[like], transpose(target.frames[bone]))
        aligns[bone] = _exactly(source, target, bone, found, align) if congruent and bone not in chosen else align
        if own:
            pairs[bone] = Pair(own, aligns[bone], onward, share)
    return Pairing(pairs, congruent, scale)


def _by_anatomy(source: Body, target: Body) -> dict[str, tuple[str, str, float]]:
    blends = dict[str, tuple[str, str, float]]()
    for name, line in target.lines.items():
        kind, theirs = name.split()[0], source.lines.get(_their_line(source, target, name), [])
        if kind in ("spine", "neck") and not theirs:
            theirs = source.lines["spine"][-1:] or source.lines["pelvis"][-1:]
        if kind in ("chain", "reach", "twist") or not theirs:
            continue
        if len(theirs) == len(line):
            blends |= {bone: (own, "", 0.0) for bone, own in zip(line, theirs, strict=True)}
        elif kind in _BENDING and line:
            blends |= _spread(
                line, _middles(target, name), theirs, _middles(source, name) if len(theirs) > 1 else [0.5]
            )
            if kind == "spine":  # the chest carries the arms and the neck
                blends[line[-1]] = (theirs[-1], "", 0.0)
        elif kind == "finger":
            blends |= {bone: (theirs[min(at, len(theirs) - 1)], "", 0.0) for at, bone in enumerate(line)}
        else:
            blends |= dict.fromkeys(line, (theirs[-1], "", 0.0))
    return blends


def _bent_the_other_way(source: Body, target: Body) -> set[str]:
    """The legs of a biped such as a bird. They only reach for their feet, as the source's angles would wring them."""
    keys = target.keys("leg")
    axes = [[body.points.get(f"knee axis {key}", Y) for body in (source, target)] for key in keys]
    if len(keys) > 2 or any(dot(ours, theirs)[0] > 0 for theirs, ours in axes):
        return set()
    return {bone for key in keys for bone in target.lines[f"leg {key}"]}


def _their_line(source: Body, target: Body, name: str) -> str:
    """Fingers are paired by their place in the row."""
    kind, *rest = name.split()
    if kind != "finger" or rest[1] == "0":
        return name
    ours, theirs = (len(set(body.keys(f"finger {rest[0]}")) - {"0"}) for body in (target, source))
    return f"finger {rest[0]} {1 + round((int(rest[1]) - 1) * (theirs - 1) / max(ours - 1, 1))}" if theirs else ""


def _middles(body: Body, name: str) -> list[float]:
    """How far along a line the middle of each of its bones is, from 0 to 1."""
    line = body.lines[name]
    onward = {"spine": [*body.lines["neck"], *body.lines["head"]], "neck": body.lines["head"]}.get(name, [])
    joints = [body.heads[bone] for bone in line + onward[:1]]
    joints += [body.points[name.replace("leg", "end")]] if name.startswith("leg") else []
    lengths = norm(np.diff(np.concatenate(joints, 1)))
    lengths = np.append(lengths, lengths.mean() if len(lengths) else 1)[: len(line)] + 1e-9 * body.length
    return list((lengths.cumsum() - lengths / 2) / lengths.sum())


def _spread(
    line: list[str], at: list[float], theirs: list[str], their_at: list[float]
) -> dict[str, tuple[str, str, float]]:
    """Each bone follows the two that lie as far along their line: the nearer first."""
    blends = {}
    for bone, place in zip(line, np.interp(at, their_at, range(len(theirs))).tolist(), strict=True):
        near = round(place)
        other = min(max(near + (1 if place > near else -1), 0), len(theirs) - 1)
        blends[bone] = (theirs[near], theirs[other], abs(place - near))
    return blends


def _by_name(
    source: Body, target: Body, paired: Mapping[str, tuple[str, str, float]]
) -> dict[str, tuple[str, str, float]]:
    """Such as ears and a jaw, which are no part of the anatomy. A namespace and the way of spelling do not count."""

    def plain(bone: str) -> tuple[str, ...]:
        return (*cut(bone.rpartition(":")[2]), *filter(str.isdigit, bone.rpartition(":")[2]))

    def others(body: Body) -> list[str]:
        named = {bone for line in body.lines.values() for bone in line}
        return [bone for bone in body.parents if bone not in named]

    theirs = {plain(bone): bone for bone in others(source)}
    return {
        bone: (theirs[plain(bone)], "", 0.0) for bone in others(target) if plain(bone) in theirs and bone not in paired
    }


def _link(body: Body, bone: str) -> Array:
    return np.asarray(body.heads[bone] - body.heads[body.parents[bone]])


def _same_skeleton(source: Body, target: Body, found: Mapping[str, str], scale: float) -> dict[str, str]:
    """The bones that are left, where each has a like one at the same distance from the same parent."""
    pairs, taken = dict(found), set(found.values())
    for bone, parent in target.parents.items():
        if bone not in pairs and parent in pairs:
            below = len(target.skeleton.descendants(bone))
            free = [own for own in source.skeleton.children_of(pairs[parent]) if own not in taken]
            misfits = {
                own: abs(norm(_link(source, own)) * scale - norm(_link(target, bone)))[0] / target.length
                for own in free
                if len(source.skeleton.descendants(own)) == below
            }
            alike = [own for own, misfit in misfits.items() if misfit < _ALIKE]
            if alike:
                pairs[bone] = min(alike, key=lambda own: norm(_link(source, own) * scale - _link(target, bone))[0])
                taken.add(pairs[bone])
    return pairs


def _is_congruent(source: Body, target: Body, found: Mapping[str, str], scale: float) -> bool:
    named = {bone for line in target.lines.values() for bone in line}
    for bone, parent in list(target.parents.items())[1:]:
        if bone in named and (bone not in found or source.parents[found[bone]] != found.get(parent)):
            return False
        if (
            bone in named
            and abs(norm(_link(source, found[bone])) * scale - norm(_link(target, bone)))[0] > _ALIKE * target.length
        ):
            return False
    return True


def _exactly(source: Body, target: Body, bone: str, found: Mapping[str, str], guess: Array) -> Array:
    """On one skeleton, a bone's children show how it lies. If they are in line, its roll is the `guess`'s."""
    children = [
        own
        for own in target.skeleton.children_of(bone)
        if own in found and norm(_link(target, own))[0] > _ALIKE * target.length
    ]
    if not children:
        return guess
    ours = np.concatenate([_link(target, own) for own in children], 1)
    theirs = np.concatenate([_link(source, found[own]) for own in children], 1)
    left, spreads, right = np.linalg.svd(theirs @ ours.T)
    if spreads[1] > _SPREAD**2 * spreads[0]:
        return np.asarray((left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right)[..., None])
    longest = [int(norm(ours).argmax())]
    return multiply(arc(apply(guess, ours[:, longest]), theirs[:, longest]), guess)
