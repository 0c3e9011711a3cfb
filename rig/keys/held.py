"""The keys of holds. They are spliced into the clip, so that it plays as before outside them."""

from __future__ import annotations

from collections.abc import Iterable

from bpy.types import Scene

from ...maths.batches import widen
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array
from ...progress import run
from ..scene.channels import Place
from ..scene.dependencies import Dependencies
from ..scene.motion import Wanted
from ..scene.sampling import read_now
from .keying import splice
from .layering import write_through_layers
from .patching import PatchWriter, recorded_properties, repeats
from .tracks import Track


def key_holds(
    scene: Scene, writer: PatchWriter, frames: Array, tracks: list[Track], properties: Iterable[tuple[Place, str]]
) -> None:
    """Write `tracks` on `frames` (F,). The other `properties` lose what earlier bakes gave them there.

    The writer must be showing all of them unbaked.
    """
    written = {(track.place, track.property_name) for track in tracks}
    stale = [own for own in recorded_properties(writer.ob, "BAKE") if own in set(properties) - written]
    shared = [own for own in stale if writer.is_baked_beyond(*own, (frames[0], frames[-1]))]
    tracks = tracks + _as_they_play(scene, shared, frames)
    for place, name in set(stale) - set(shared):
        writer.restore(place, name)
    writer.rebake()
    cyclic = [repeats(track.place, track.property_name) for track in tracks]
    run(write_through_layers(scene, writer, [track for track, is_so in zip(tracks, cyclic, strict=True) if is_so]))
    splice(scene, writer, [track for track, is_so in zip(tracks, cyclic, strict=True) if not is_so])


def _as_they_play(scene: Scene, properties: list[tuple[Place, str]], frames: Array) -> list[Track]:
    if not properties:
        return []
    bases, tracks = read_now(scene, Wanted(bases={place for place, _ in properties}), frames, Dependencies()).bases, []
    for place, name in properties:
        if name == "location":
            tracks.append(Track(place, name, frames, widen(bases[place].location, len(frames))))
        else:
            tracks.append(Track(place, "rotation", frames, widen(to_quaternion(bases[place].rotation), len(frames))))
    return tracks
