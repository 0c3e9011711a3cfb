"""The rig that a job on its feet works on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace

from bpy.types import Object, Scene

from ...locomotion.contacts.finding import Timing
from ...locomotion.creature import Creature
from ...locomotion.gait.gaits import Gait
from ...locomotion.ground.carriage import Carriage
from ...locomotion.parts import Parts
from ...maths.vectors import Array
from ...progress import Work
from ...rig.controls.stand_in import StandIn
from ...rig.creature.reading import read_parts, reading_bones, stand_in_for
from ...rig.scene.evaluation import scene_fps
from ...skeleton.clip import Clip
from .itinerary import life_size
from .marks import StyleKey

BONE_FRAMES_AT_ONCE = 600_000


@dataclass(frozen=True)
class Steps:
    """When each heel and ball is `down` (L, 2, F) on those `frames`, and the `level` of their floor if it is flat."""

    frames: Array
    down: Array
    level: float | None


@dataclass(frozen=True)
class Subject:
    """Its clip is read in the space that `view` carries, such as a deck's, or else in the world.

    If the clip comes from another body, it has the `steps` of that. For a walk, it has learned its `styles`.
    """

    scene: Scene
    rig: Object
    creature: Creature
    parts: Parts
    view: Carriage | None = None
    stand_in: StandIn | None = None
    steps: Steps | None = None
    styles: Mapping[StyleKey, Gait] = field(default_factory=dict)

    @staticmethod
    @contextmanager
    def of(scene: Scene, rig: Object, creature: Creature) -> Iterator[Subject]:
        parts = read_parts(rig, creature)
        stand_in = stand_in_for(scene, rig, creature, parts)
        with closing(stand_in) if stand_in else nullcontext():
            yield Subject(scene, rig, creature, parts, None, stand_in)

    @property
    def size(self) -> float:
        return self.creature.build.size

    @property
    def timing(self) -> Timing:
        return Timing(scene_fps(self.scene), life_size(self.scene, self.rig, self.size))

    def with_outline(self, bones: Iterable[str], count: int) -> list[str]:
        """Where each reading steps through all `count` frames, the skin's bones are read along with the others."""
        fits = self.stand_in and count * len(self.parts.outline) < BONE_FRAMES_AT_ONCE
        return [*bones, *(self.parts.outline if fits else ())]

    def reading(self, frames: Array, bones: Iterable[str], remember: bool = False) -> Work[Clip]:
        """Those bones alone, as Blender plays them. `remember` what a later job may well read again."""
        clip = yield from reading_bones(
            self.scene, self.rig, self.creature.skeleton, frames, bones, self.stand_in, remember
        )
        return replace(clip, armature=self.view(frames).inverted() @ clip.armature) if self.view else clip
