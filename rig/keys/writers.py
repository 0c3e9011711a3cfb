"""Key writers for a job that keys several objects, all or nothing."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack

from bpy.types import Object, Scene

from ...errors import Notice
from ...progress import Work, part
from .layering import write_through_layers
from .tracks import Track
from .writer import KeyWriter


class KeyWriters(ExitStack):
    """One for each object, in a `with` block. If anything is raised in it, all are put back."""

    def __init__(self, objects: Iterable[Object], into: str = "ACTIVE", recorded: bool = True) -> None:
        super().__init__()
        self.of = {ob: KeyWriter(ob, into, recorded=recorded) for ob in objects}
        for writer in self.of.values():
            self.enter_context(writer)

    @property
    def notes(self) -> tuple[Notice, ...]:
        return tuple(note for writer in self.of.values() for note in writer.notes)

    def write(self, scene: Scene, tracks: list[Track]) -> Work[None]:
        """Keys that make Blender play the tracks. Yields the share done."""
        for index, (ob, writer) in enumerate(self.of.items()):
            own = write_through_layers(scene, writer, [track for track in tracks if track.place.ob == ob])
            yield from part(own, index / len(self.of), (index + 1) / len(self.of))
