"""Puts a shot's keys in among the acting, and takes them out again. It works on the rig's active action."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ...maths.affine import IDENTITY
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array, multiply, transpose
from ..keys import keytable
from ..keys.cutting import cut_out
from ..keys.tracks import Track
from ..keys.writer import KeyWriter
from ..scene import versions
from ..scene.channels import Place, rotation_values, to_rotation, transform_properties
from ..scene.dependencies import split_path
from .baseline import Channel
from .shots import Move, Shot

Span = tuple[float, float]

STAYS: Move = (IDENTITY, IDENTITY.linear)
_NUDGE = 0.05  # frames


def then(first: Mapping[str, Move], second: Mapping[str, Move]) -> dict[str, Move]:
    pairs = {bone: (first.get(bone, STAYS), second.get(bone, STAYS)) for bone in (*first, *second)}
    return {bone: (b[0] @ a[0], multiply(b[1], a[1])) for bone, (a, b) in pairs.items()}


def undone(moves: Mapping[str, Move]) -> dict[str, Move]:
    return {bone: (carry.inverted(), transpose(turn)) for bone, (carry, turn) in moves.items()}


def take_out(rig: Object, shot: Shot, before: Mapping[str, Move], until: float) -> None:
    """The acting comes back, moved as that `before` the shot is. The next shot starts on frame `until`."""
    curves = versions.ensure_channels(rig).fcurves
    move_keys(rig, then(undone(shot.moves), before), shot.span[1], until)
    for (path, index), covered in moved_tables(rig, shot.covered, before).items():
        if (curve := curves.find(path, index=index)) is None or not len(table := keytable.read_keys(curve)):
            continue
        inside, is_covered = keytable.within(table[:, 0], shot.span), keytable.within(covered[:, 0], shot.span)
        table, covered = _with_handles(table, covered[~is_covered], shot.span[0]), covered[is_covered]
        for modifier in [own for own in curve.modifiers if own.type == "CYCLES" and not shot.is_timed]:
            curve.modifiers.remove(modifier)
        if inside.all() and not len(covered):
            _hold(rig, curve, table[0, 1])
            curves.remove(curve)
            continue
        # With nothing before it, the curve would start where the next shot does.
        first = table[:1] if inside[0] and not len(covered) and np.isfinite(until) else keytable.EMPTY
        _set_keys(curve, keytable.joined(table[~inside], covered, first))
    rig.update_tag(refresh={"OBJECT", "DATA", "TIME"})


def _with_handles(table: Array, keys: Array, first: float) -> Array:
    """The keys beside a shot that starts on frame `first` get back their handles, unless they were moved since."""
    table = table.copy()
    for row, key in zip(keytable.matches(keys[:, 0], table[:, 0]), keys, strict=True):
        if row >= 0 and abs(table[row, 1] - key[1]) < 1e-4 * max(abs(key[1]), 1):
            near, far = (keytable.RIGHT, keytable.LEFT) if key[0] < first else (keytable.LEFT, keytable.RIGHT)
            table[row, near] = key[near]
            if np.allclose(table[row, far], key[far], atol=1e-4):  # else another shot has cut that side
                table[row, 2:] = key[2:]
    return table


def put_in(
    writer: KeyWriter, tracks: list[Track], span: Span, moves: tuple[Mapping[str, Move], ...], until: float
) -> dict[Channel, Array]:
    """The acting before and after the `span` takes the two `moves`, and the tracks begin and end as it then is.

    The next shot starts on frame `until`. Returns the keys that made way, and the two beside them.
    """
    rig, covered = writer.ob, {}
    curves, paths = versions.ensure_channels(rig).fcurves, [track.place.path(track.property_name) for track in tracks]
    for path, index in [(own, at) for own in paths for at in range(np.size(rig.path_resolve(own)))]:
        table = keytable.read_keys(curve := curves.find(path, index=index))
        first, stop = table[:, 0].searchsorted([span[0] - keytable.SAME_FRAME, span[1] + keytable.SAME_FRAME])
        covered[path, index] = table[max(first - 1, 0) : stop + 1]
        if len(table):
            _set_keys(curve, cut_out(curve, table, span))
    move_keys(rig, moves[0], -np.inf, span[0] + 1)
    move_keys(rig, moves[1], span[1], until)
    edges = {own: _edges(keytable.read_keys(curves.find(own[0], index=own[1])), span) for own in covered}
    for track in tracks:
        writer.write(track, span)
    for (path, index), keys in ((channel, keys) for channel, keys in edges.items() if len(keys) == 2):
        table = keytable.read_keys(curve := curves.find(path, index=index))
        at = keytable.matches(np.array(span), table[:, 0])
        # The acting arrives at the shot, and leaves it, as it ran before.
        table[at, 3:9], table[at[1], keytable.KIND] = keys[:, 3:9], keys[1, keytable.KIND]
        table[at[:, None], [6, 8]] += table[at, 1:2] - keys[:, 1:2]
        _set_keys(curve, table)
    return covered


def _edges(table: Array, span: Span) -> Array:
    at = keytable.matches(np.array(span), table[:, 0])
    return table[at[at >= 0]]


def unroll_cycles(rig: Object, paths: Iterable[str], span: Span) -> bool:
    """Keys in place of the Cycles modifiers on these paths, through the `span`. Returns whether there were any."""
    wanted, found = set(paths), False
    for curve in (curve for curve in versions.active_curves(rig) if curve.data_path in wanted):
        cycles: Any = next((own for own in curve.modifiers if own.type == "CYCLES" and not own.mute), None)
        if cycles is None or len(table := keytable.read_keys(curve)) < 2:
            continue
        period, found = table[-1, 0] - table[0, 0], True
        laps = np.arange(min((span[0] - table[0, 0]) // period, 0), max((span[1] - table[0, 0]) // period, 0) + 1)
        is_endless = {cycles.mode_before, cycles.mode_after} == {
            "REPEAT"
        } and not cycles.cycles_after + cycles.cycles_before
        if is_endless and abs(table[-1, 1] - table[0, 1]) < 1e-5:
            keys = np.tile(table[:-1], (len(laps) + 1, 1))
            keys[:, [0, 5, 7]] += np.repeat(np.r_[laps, laps[-1] + 1] * period, len(table) - 1)[:, None]
            keys[0, keytable.HANDLE_KINDS] = keytable.FREE  # an automatic one would go flat at the curve's end
        else:
            frames = np.arange(np.floor(min(span[0], table[0, 0])), max(span[1], table[-1, 0]) + 1)
            keys = keytable.new_keys(frames, np.array(list(map(curve.evaluate, frames.tolist()))), keytable.LINEAR)
        curve.modifiers.remove(cycles)
        _set_keys(curve, keys)
    return found


def move_keys(rig: Object, moves: Mapping[str, Move], first: float, until: float) -> None:
    """Those from frame `first` on, and before `until`. A key on the frame before that stops any drift towards it."""
    span = first, until - _NUDGE
    channels = versions.ensure_channels(rig)
    moves = {bone: move for bone, move in moves.items() if not bone or bone in rig.pose.bones}
    for place, move in ((Place(rig, bone), move) for bone, move in moves.items() if not _stays(move)):
        for name in transform_properties(place.owner)[:2]:
            still = np.array(getattr(place.owner, name))
            curves = [channels.fcurves.find(place.path(name), index=index) for index in range(len(still))]
            tables = [keytable.read_keys(curve) for curve in curves]
            frames = np.concatenate([table[:, 0] for table in tables])
            has_more = bool((frames > span[1] + keytable.SAME_FRAME).any())
            frames = np.unique(np.r_[frames[keytable.within(frames, span)], [until - 1] * has_more].round(2))
            if not len(frames):
                continue
            inside = [_keys_on(*own, frames) for own in zip(curves, tables, still, strict=True)]
            for index, (table, keys) in enumerate(zip(tables, _moved(place, name, inside, move), strict=True)):
                curve = curves[index] or channels.fcurves.new(place.path(name), index=index)
                _set_keys(curve, keytable.joined(table[~keytable.within(table[:, 0], span)], keys))


def moved_tables(rig: Object, tables: Mapping[Channel, Array], moves: Mapping[str, Move]) -> dict[Channel, Array]:
    moved = dict(tables)
    for bone, move in ((bone, move) for bone, move in moves.items() if not bone or bone in rig.pose.bones):
        place = Place(rig, bone)
        for name in transform_properties(place.owner)[:2] if not _stays(move) else ():
            still = getattr(place.owner, name)
            own = [tables.get((place.path(name), index), keytable.EMPTY) for index in range(len(still))]
            if len(frames := np.unique(np.concatenate([table[:, 0] for table in own]).round(2))):
                own = [_keys_on(None, table, value, frames) for table, value in zip(own, still, strict=True)]
                moved |= {(place.path(name), at): keys for at, keys in enumerate(_moved(place, name, own, move))}
    return moved


def _stays(move: Move) -> bool:
    return np.allclose(move[0].matrix(), np.eye(4), atol=1e-6)


def _moved(place: Place, name: str, tables: list[Array], move: Move) -> list[Array]:
    """The components' tables, which share their frames."""
    stack, mode = np.array(tables, float), place.owner.rotation_mode
    if name == "location":
        stack[..., [1, 6, 8]] = move[0].carry(stack[..., [1, 6, 8]].reshape(3, -1)).reshape(3, -1, 3)
        return list(stack.astype(np.float32))

    def turned(values: Array, near: Array) -> Array:
        return rotation_values(mode, to_quaternion(multiply(move[1], to_rotation(mode, values))), near)

    values = turned(stack[..., 1], stack[:, 0, 1])
    for column in (6, 8):
        if (stack[..., 2] == keytable.BEZIER).any():
            stack[..., column] = turned(stack[..., 1] + _NUDGE * (stack[..., column] - stack[..., 1]), values[:, 0])
            stack[..., column] = values + (stack[..., column] - values) / _NUDGE
    stack[..., 1] = values
    return list(stack.astype(np.float32))


def _keys_on(curve: FCurve | None, table: Array, still: float, frames: Array) -> Array:
    """The table's keys on these frames, and new ones where it has none."""
    if curve is not None and len(table):
        for frame in frames[keytable.matches(frames, table[:, 0]) < 0].tolist():
            table = cut_out(curve, table, (frame, frame))
    values = np.interp(frames, table[:, 0], table[:, 1]) if len(table) else np.full(len(frames), still)
    keys, at = keytable.new_keys(frames, values, keytable.BEZIER), keytable.matches(frames, table[:, 0])
    keys[:, 5:9] = np.c_[frames - 1, values, frames + 1, values]
    keys[at >= 0] = table[at[at >= 0]]
    return keys


def _set_keys(curve: FCurve, table: Array) -> None:
    keytable.write_keys(curve, table)
    curve.update()
    curve.id_data.update_tag()


def _hold(rig: Object, curve: FCurve, value: float) -> None:
    """Leave the curve's property at that value."""
    bone, name = split_path(curve.data_path)
    if not bone or bone in rig.pose.bones:
        owner = Place(rig, bone).owner
        if name.startswith("["):
            owner[name[2:-2]] = type(owner[name[2:-2]])(value)
        else:
            getattr(owner, name)[curve.array_index] = value
