"""Folds spread wings along a walker's flanks: the arm back, the forearm forwards, and the hand back again."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import about, arc, wrap, yawed
from ...maths.vectors import Array, X, apply, multiply, norm, transpose, unapply, unit
from ...skeleton.anatomy.roles import Role
from ..gait.plan import Motion
from ..ground.terrain import Terrain
from .trailing import over_ground
from .walker import Walker

_SPREAD = 0.6  # of its length: a wing that reaches less far to the side is folded already
_ELBOW, _WRIST = 0.2, 0.48  # of its length
# Radians back from straight out: the arm, the forearm, the hand, and the feathers or fingers, which close like a fan.
_SWEEPS, _FAN = np.radians([76, -70, 85]), np.radians(86)
_MOST_DRAPE, _DRAPES = np.radians(50), 0.12  # it lies down the flank by that, but by no more than this of its height
_CLEAR = 0.5  # of its height


def fold_wings(walker: Walker, motion: Motion, terrain: Terrain) -> None:
    skeleton, wings = walker.creature.skeleton, walker.with_role(Role.WING)
    for root in wings if walker.amounts.fold_wings else ():
        bones = [root, *(bone for bone in skeleton.descendants(root) if bone in wings)]
        is_whole = skeleton[root].parent not in wings and len(bones) > 1 and all(map(walker.is_free, bones))
        if not is_whole or not (turns := _folded(walker, bones)):
            continue
        top = next(iter(turns))
        carried = _carried(walker, turns, (motion, terrain))
        for bone, turn in turns.items():
            above = carried if bone == top else transpose(turns[skeleton[bone].parent])
            if bone == top or turn is not turns[skeleton[bone].parent]:
                walker.turn(bone, multiply(above, turn))


def _folded(walker: Walker, bones: list[str]) -> dict[str, Array]:
    """How far each of one wing's `bones` that moves has turned (3, 3, 1), in its own plane. Parents come first."""
    skeleton, heads = walker.creature.skeleton, {bone: walker.creature.head(bone) for bone in bones}
    edge = skeleton.path(bones[0], max(bones, key=lambda bone: abs(heads[bone][1, 0])), "The wing")
    links = np.diff(np.concatenate([heads[bone] for bone in edge], 1))
    reach, length = float(links[1].sum()), float(norm(links).sum())
    if not abs(reach) > _SPREAD * length:
        return {}
    side, starts = np.sign(reach), (norm(links).cumsum() - norm(links)) / length
    # A shoulder that rises to the wing stays as it is.
    first = int((unit(links)[1] * side > _SPREAD).argmax())
    joints = sorted({first, *(max(int(np.abs(starts - share).argmin()), first) for share in (_ELBOW, _WRIST))})
    # With too few joints to fold, it is laid back whole.
    joints, sweeps = (joints, _SWEEPS) if len(joints) == 3 else ([first], _SWEEPS[-1:])
    aims = {edge[at]: (edge[end], sweep) for at, end, sweep in zip(joints, [*joints[1:], -1], sweeps, strict=True)}
    turns = dict[str, Array]()
    for bone in bones:
        parent, below = skeleton[bone].parent, [own for own in skeleton.descendants(bone) if own in heads]
        if bone not in edge and parent in edge[first:] and below:
            aims[bone] = below[-1], _FAN
        if bone in aims:
            way = heads[aims[bone][0]] - heads[bone]
            turn = wrap(aims[bone][1] - np.arctan2(-way[0], side * way[1]))
            turns[bone] = yawed(side * turn * walker.amounts.fold_wings)
        elif parent in turns:
            turns[bone] = turns[parent]
    return turns


def _carried(walker: Walker, turns: dict[str, Array], ground: tuple[Motion, Terrain]) -> Array:
    """(3, 3, F): the turn of a folded wing that drapes it, and keeps its tip off the ground."""
    creature, top = walker.creature, next(iter(turns))
    places = {top: 0 * X}
    for bone in list(turns)[1:]:
        parent = creature.skeleton[bone].parent
        places[bone] = places[parent] + apply(turns[parent], creature.head(bone) - creature.head(parent))
    points, root = np.concatenate(list(places.values()), 1), creature.head(top)
    widest, height = points[1, np.abs(points[1]).argmax()], max(float(root[2, 0]), 0)
    drape = min(np.arctan2(_DRAPES * height, abs(widest)), _MOST_DRAPE) * walker.amounts.fold_wings
    turn = about(X, np.array([-np.copysign(drape, widest)]))
    tip, mount = apply(turn, points[:, [norm(points).argmax()]]), walker.moved(creature.skeleton[top].parent)
    way = apply(mount.linear, unit(tip))
    raised = over_ground(
        walker, (mount.carry(root), way, float(norm(tip)[0])), _CLEAR * height, ground, -mount.linear[:, 0]
    )
    return multiply(arc(tip, unapply(mount.linear, raised)), turn)
