"""The rig that a job on its feet works on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from bpy.types import Object, Scene

from ...locomotion.contacts.finding import Timing
from ...locomotion.creature import Creature
from ...locomotion.ground.carriage import Carriage
from ...locomotion.parts import Parts
from ...maths.vectors import Array
from ...progress import Work
from ...rig.creature.reading import read_parts, reading_bones
from ...rig.scene.evaluation import scene_fps
from ...skeleton.clip import Clip
from .itinerary import life_size


@dataclass(frozen=True)
class Subject:
    """Its clip is read in the space that `view` carries, such as a deck's, or else in the world."""

    scene: Scene
    rig: Object
    creature: Creature
    parts: Parts
    view: Carriage | None = None

    @staticmethod
    def of(scene: Scene, rig: Object, creature: Creature) -> Subject:
        return Subject(scene, rig, creature, read_parts(rig, creature))

    @property
    def size(self) -> float:
        return self.creature.build.size

    @property
    def timing(self) -> Timing:
        return Timing(scene_fps(self.scene), life_size(self.scene, self.rig, self.size))

    def reading(self, frames: Array, bones: Iterable[str]) -> Work[Clip]:
        """Those bones alone, as Blender plays them."""
        clip = yield from reading_bones(self.scene, self.rig, self.creature.skeleton, frames, bones)
        return replace(clip, armature=self.view(frames).inverted() @ clip.armature) if self.view else clip
