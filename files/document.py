"""A file that is open as the scene: its armatures, clips, frame rate and up axis."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ..errors import Code, Notice, SurefootError
from ..rig.keys.layering import playing_strips
from ..rig.scene.channels import Place, armature_of
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import scene_fps
from ..rig.settings.access import settings_of
from . import importing, timing, upright, usd
from .bvh_text import clean_bvh
from .clips import (
    FileClip,
    animated,
    clip_choices,
    find_clip,
    play,
    playing_part,
    prop_clip,
    stored_clips,
)
from .formats import USD, check_file, format_of
from .mixing import flatten, is_mixed, mute_strips, played_span
from .models import import_model
from .original import Original
from .splicing import Splicer

_FINE = 240  # frames a second at which a glTF is imported, before its own rate is known
_POSE = 3  # frames; a clip that is shorter is only a pose


@dataclass(frozen=True)
class Reading:
    """`up` is the axis that points up in the file, and `fps` the clips' true rate; each is found if left out."""

    up: str = ""
    scale: float = 1.0
    fps: float = 0.0


class Document:
    """`up` lists the axes that may be up in the file; the first was used, and an FBX names its own.

    `contents` counts what an output might lose. A glTF or binary FBX has its `original` document and, unless it was
    turned, scaled or retimed, a `splicer` to add to that. `brought` has the grounds and paths that were added to it.
    """

    def __init__(self, path: Path | None, reading: Reading) -> None:
        """With no path it is an empty .blend."""
        self.path, self.format = path, format_of(path) if path else "blend"
        self.warnings, self.contents, self.brought = list[Notice](), Counter[str](), dict[str, Any]()
        self.original: Original | None = None
        self.splicer: Splicer | None = None
        self.up, self._imported, self._rates = [reading.up or "Z"], list[FileClip](), dict[str, float]()
        importing.empty_scene()
        if path is None:
            return
        check_file(path)
        if self.format == "blend":
            importing.open_blend(path)
            self.find_scene(None)
            if bpy.data.version[:2] > bpy.app.version[:2]:
                self.warnings.append(
                    Notice(
                        f"The file is from a Blender newer than {bpy.app.version_string}, which may lose data",
                        Code.DATA_LOST,
                    )
                )
            self._turn(upright.TO_Z_UP[self.up[0]], reading.scale)
        else:
            (self._read_bvh if self.format == "bvh" else self._read_model)(reading)
        if reading.fps and not self._rates:
            timing.set_fps(self.scene, reading.fps)
        if self._imported:
            self._set_clock(self._imported[0])

    @property
    def scene(self) -> Scene:
        return bpy.context.scene

    @property
    def armatures(self) -> list[Object]:
        return sorted((ob for ob in self.scene.objects if ob.type == "ARMATURE"), key=lambda ob: ob.name)

    def _turn(self, turn: Matrix, scale: float) -> None:
        matrix = turn @ Matrix.Scale(scale, 4)
        if not np.allclose(np.array(matrix), np.eye(4), atol=1e-6):
            upright.turn_scene(self.scene, matrix)

    def _read_bvh(self, reading: Reading) -> None:
        clean = clean_bvh(self.path)
        importing.import_bvh(self.path, clean.text, reading.scale)
        timing.set_fps(self.scene, timing.usual_rate(1 / clean.frame_time))
        (rig,) = self.armatures
        self._imported, self.warnings = [FileClip(rig.name, {rig: playing_part(rig)}, zero=1)], clean.warnings
        self.contents.update(clean.left_out)
        self.up = [reading.up] if reading.up else upright.up_axes(self.scene, rig, self._imported[0].frames)
        armature_of(rig).transform(upright.TO_Z_UP[self.up[0]])
        rig.data.update_tag()

    def _read_model(self, reading: Reading) -> None:
        is_gltf = self.format in ("glb", "gltf")
        timing.set_fps(self.scene, _FINE if is_gltf else 24)
        self.original, self._imported = import_model(self.path, self.warnings, reading.up, reading.fps)
        if self.original:
            self.contents, splicer = self.original.contents(), Splicer(self.scene, self.original, self._imported)
            is_as_stored = reading.scale == 1 and reading.up in ("", "Y" * is_gltf) and (is_gltf or not reading.fps)
            self.splicer = splicer if is_as_stored else None
        elif self.format in USD:
            self.contents = usd.contents_of(self.path)
        for clip in self._imported:
            clip.zero = self.original.zero if self.original else 1.0
        if is_gltf:
            self._rates = {clip.name: reading.fps or timing.rate_of(clip, _FINE) for clip in self._imported}
            timing.set_fps(self.scene, _FINE if self._imported else 24)
        timing.set_fps(self.scene, timing.usual_rate(scene_fps(self.scene)))
        # The importers have stood it up by its format's own axis, and that of an FBX by the one that was given.
        usual = "Y" if is_gltf else "Z"
        self.up = [reading.up or "Y" * is_gltf]
        given = usual if self.format == "fbx" else reading.up or usual
        self._turn(upright.TO_Z_UP[given] @ upright.TO_Z_UP[usual].inverted(), reading.scale)

    def _set_clock(self, clip: FileClip) -> None:
        """Give an imported scene the clip's rate and range."""
        scene = self.scene
        self.key_at(self.rate_of(clip))
        for own in self._imported:
            timing.align(own)
        scene.frame_start, scene.frame_end = clip.frames
        scene.frame_set(scene.frame_start)

    def key_at(self, rate: float) -> None:
        """Give the scene that frame rate, with all its clips as fast as they were."""
        if abs(rate / scene_fps(self.scene) - 1) > 1e-6:
            self._rates = {clip.name: self.rate_of(clip) for clip in self._imported}
            timing.retime(timing.every_curve(), rate / scene_fps(self.scene))
            for clip in self._imported:
                clip.zero *= rate / scene_fps(self.scene)
            timing.set_fps(self.scene, rate)

    def rate_of(self, clip: FileClip) -> float:
        return self._rates.get(clip.name) or scene_fps(self.scene)

    def clips_of(self, rig: Object) -> list[FileClip]:
        return stored_clips(rig) if self.format == "blend" else [clip for clip in self._imported if rig in clip.parts]

    def prop_clips(self, rigs: list[Object]) -> list[FileClip]:
        """Those of a glTF or FBX that move none of these armatures."""
        return [clip for clip in self._imported if clip.parts.keys().isdisjoint(rigs)]

    def all_clips(self, rig: Object) -> list[FileClip]:
        """The armature's clips, and those that move only other things."""
        if self.format != "blend":
            return self._imported
        found: dict[str, FileClip] = {}
        for clip in (clip for armature in (rig, *self.armatures) for clip in stored_clips(armature)):
            found.setdefault(clip.name, clip)
        return list(found.values())

    def find_scene(self, armature: str | None) -> None:
        """Go to a scene that has the armature, or any armature, if this one has not."""
        for scene in (self.scene, *bpy.data.scenes):
            if any(ob.type == "ARMATURE" and armature in (None, ob.name) for ob in scene.objects):
                if scene != self.scene:
                    bpy.context.window.scene = scene
                return

    def choose_armature(self, name: str | None, flag: str = "--armature") -> Object:
        if len(self.up) > 1:
            raise SurefootError("Its motion does not show which way is up. Give --up Y or --up Z.", Code.UP_UNKNOWN)
        self.find_scene(name)
        found = [rig for rig in self.armatures if name in (None, rig.name)]
        if len(found) == 1:
            if armature_of(found[0]).pose_position == "REST":
                armature_of(found[0]).pose_position = "POSE"
                self.warnings.append(
                    Notice(f"'{found[0].name}' was switched from Rest Position to Pose Position", Code.FILE_ADJUSTED)
                )
            return found[0]
        if not self.armatures:
            raise SurefootError(
                "It has no armature. Surefoot works on bones, so export it with its skeleton.", Code.NOT_AN_ARMATURE
            )
        fault = f"It has no armature '{name}'" if name else f"It has {len(found)} armatures"
        raise SurefootError(
            f"{fault}. Give {flag} one of: {', '.join(repr(rig.name) for rig in self.armatures)}.", Code.AMBIGUOUS
        )

    def mix_down(self, rig: Object) -> FileClip:
        """Make one clip of the NLA strips that the armature plays, and play that."""
        flatten(self.scene, rig, played_span(rig), f"{playing_strips(rig)[0].name} Mixed")
        part = playing_part(rig)
        self.warnings.append(
            Notice(
                f"The NLA tracks of '{rig.name}' were mixed into '{part.action.name}', and muted", Code.FILE_ADJUSTED
            )
        )
        return FileClip(part.action.name, {rig: part})

    def choose_clip(self, rig: Object, name: str | FileClip | None, must_decide: bool = True) -> FileClip | None:
        """Play the named clip, else the one that a .blend was saved with, else the only one.

        Of several, the first is taken unless the caller `must_decide`. A mix of NLA strips is left as it plays.
        """
        clips = self.clips_of(rig)
        if not name and is_mixed(rig):
            return next((clip for clip in clips if clip.parts[rig] == playing_part(rig)), None)
        if name:
            chosen = [name if isinstance(name, FileClip) else find_clip(rig, clips, name)]
        else:
            saved = [clip for clip in clips if self.format == "blend" and clip.parts[rig] == playing_part(rig)]
            chosen = saved or [clip for clip in clips if clip.span[1] - clip.span[0] >= _POSE] or clips
            if self.format == "blend" and not saved and not must_decide:
                return None
            if self.format == "blend" and not saved and clips and len(self.armatures) > 1:  # it may be another's
                raise SurefootError(f"'{rig.name}' plays no clip. {clip_choices(clips)}.", Code.AMBIGUOUS)
        if len(chosen) > 1 and must_decide:
            raise SurefootError(f"'{rig.name}' has {len(chosen)} clips. {clip_choices(chosen)}.", Code.AMBIGUOUS)
        if not chosen:
            return None
        if name and playing_strips(rig) and chosen[0].parts[rig] != playing_part(rig):
            mute_strips(rig)
            self.warnings.append(
                Notice(
                    f"The NLA tracks of '{rig.name}' were muted, so that '{chosen[0].name}' plays alone",
                    Code.FILE_ADJUSTED,
                )
            )
        owners: list[Any] = [rig] if self.format == "blend" else animated()
        owners = [own for own in owners if not (isinstance(own, Object) and settings_of(own).is_scenery)]
        for owner in owners:
            if part := playing_part(owner):
                part.action.use_fake_user |= part != chosen[0].parts.get(owner)  # or saving would drop it
        play(chosen[0], owners)
        if self.format != "blend":
            self._set_clock(chosen[0])
        return chosen[0]

    def set_going(self, rig: Object, guides: list[Object], names: list[str], takes_range: bool) -> None:
        """Play the clips that move these objects, where a glTF or FBX has them apart from the armature's.

        `names` settle which of several. With `takes_range`, the scene gets the rate and range of the longest.
        """
        apart = self.prop_clips([rig])
        for name in set(names) - {clip.name for clip in apart}:
            raise SurefootError(
                f"It has no clip '{name}' that moves only props. {clip_choices(apart, '--with')}.", Code.NOT_FOUND
            )
        movers = {place.ob for place in Dependencies().upstream(map(Place, guides))} - {rig}
        own = next((clip for clip in self.clips_of(rig) if clip.parts[rig] == playing_part(rig)), FileClip(""))
        playing = []
        for ob in sorted(movers - set(own.parts), key=lambda ob: ob.name):
            if clip := prop_clip(ob, apart, names):
                play(clip, [ob])
                playing.append(clip)
        if playing and takes_range:
            self._set_clock(max(playing, key=lambda clip: clip.span[1] - clip.span[0]))
