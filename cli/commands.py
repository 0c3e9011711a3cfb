"""The commands that run a job: each sets the armature up from the options, and makes one `api` call."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Object

from .. import api
from ..errors import Code, Notice, SurefootError
from ..files.clips import FileClip, animated, play_a_copy
from ..files.document import Document
from ..files.mixing import is_mixed, played_span
from ..jobs.feet.walk import staggers_of
from ..jobs.likeness.retarget import retargeting
from ..progress import run
from ..rig.editing.baseline import note_name
from ..rig.ground.reading import ground_objects
from ..rig.keys.active_clip import repeats
from ..rig.keys.results import made_by
from ..rig.scene.evaluation import scene_fps
from ..rig.scene.skin import belongings
from ..rig.scene.versions import active_action, active_curves
from ..rig.settings.access import settings_of
from . import posing, settings, values
from .borrowing import Borrowed, set_pairs, set_styles
from .figures import figures_of
from .outcomes import Outcome

Progress = Callable[[float], object]
_DRIVERS_OFF = Notice(
    "The file has drivers that need Python. They were not run, so what they move stood still", Code.DRIVERS_OFF
)


def document_warnings(document: Document) -> list[Notice]:
    drivers = [curve.driver for owner in animated() for curve in owner.animation_data.drivers if not curve.mute]
    needs_python = any(driver.type == "SCRIPTED" and not driver.is_simple_expression for driver in drivers)
    return [*document.warnings, *([_DRIVERS_OFF] if bpy.app.autoexec_fail and needs_python else [])]


def take_clip(document: Document, rig: Object, clip: FileClip | None, options: Namespace) -> FileClip | None:
    """Play that clip or, with None, the one that the file has in mind for the armature."""
    if not rig.pose and clip is None:  # a machine's parts go on as they play
        return None
    # A walk needs no clip, and a .blend that plays none is baked into a new action.
    is_optional = options.command in ("walk", "retarget") or (options.command == "bake" and document.format == "blend")
    return document.choose_clip(rig, clip, must_decide=not is_optional)


class Job:
    """A command on one armature or machine of a `crowd`, which plays `clip`. The demo makes its own.

    What is to be set only once is set if it `is_first`. `source` is the clip that the result takes the place of.
    """

    def __init__(
        self,
        document: Document,
        options: Namespace,
        borrowed: Borrowed,
        rig: Object | None,
        clip: FileClip | None,
        crowd: list[Object],
        is_first: bool,
    ) -> None:
        self.document, self.options, self.borrowed, self.clip = document, options, borrowed, clip
        self._crowd, self._is_first = crowd, is_first
        self.source: FileClip | None = None
        self.report = api.Report("") if rig else api.add_example(settings.identifier(options.example))
        self.rig, self.frames = rig or bpy.context.object, (0, 0)

    def run(self, progress: Progress) -> None:
        if self.options.command != "demo":
            if self._is_first:
                settings.set_stance(
                    self.document, self.rig, self.clip, None if self.options.to else self.options.stance
                )
                settings.set_roles(self.rig, self.options.role)
            self.report = getattr(self, f"_{self.options.command}")(progress)
        self.frames = self._frames()

    @property
    def clip_name(self) -> str:
        """For a result that has no source in its file."""
        return self.borrowed.watched[0].clip if self.borrowed.watched else self.report.action

    @property
    def is_cycle(self) -> bool:
        is_walk = isinstance(self.report, api.WalkReport) and settings_of(self.rig).walk.cycle != "NONE"
        return is_walk or isinstance(self.report, api.WalkSetReport) or getattr(self.options, "loop", False)

    def _bake(self, progress: Progress) -> api.Report:
        document, rig, options, self.source = self.document, self.rig, self.options, self.clip
        keeps_source = bool(options.name and self.clip)
        settings.set_limits(rig, options)
        if options.holds:
            return api.bake_holds(rig, progress=progress, new_action=keeps_source)
        if options.pick_up or options.drag:
            if keeps_source:
                play_a_copy(rig)
            return (
                posing.pick_up(document, rig, options, progress)
                if options.pick_up
                else posing.drag(document, rig, options)
            )
        chains = settings.set_up_chains(document, rig, options)
        return api.bake(
            rig,
            chains=chains,
            frame_start=options.start,
            frame_end=options.end,
            frame_step=options.step,
            loop=options.loop,
            reduce=settings.world_length(document, options.reduce) if options.reduce else 0.0,
            new_action=keeps_source,
            progress=progress,
        )

    def _walk(self, progress: Progress) -> api.Report:
        document, rig, options = self.document, self.rig, self.options
        if document.format != "blend" and not options.leader:
            document.scene.frame_start = document.scene.frame_end = 1
        settings_of(rig).walk.stagger = staggers_of(self._crowd)[rig]
        settings.set_up_walk(document, rig, options)
        set_styles(document, rig, options, self.borrowed)
        report = (api.walk_set if options.game_set else api.walk)(rig, replace=options.replace, progress=progress)
        if options.save_style:
            api.save_style(rig, filepath=os.path.abspath(options.save_style))
        return report

    def _plant(self, progress: Progress) -> api.Report:
        self.source = self._clip_on_its_feet()
        settings.set_up_plant(self.document, self.rig, self.source, self.options)
        return self._along_its_path(lambda: api.plant(self.rig, replace=self.options.replace, progress=progress))

    def _retarget(self, progress: Progress) -> api.Report:
        document, (watched,), options = self.document, self.borrowed.watched, self.options
        if document.format != "blend":
            kept = [] if options.only_result else document.all_clips(self.rig)
            old, new = scene_fps(document.scene), max([watched.fps, *map(document.rate_of, kept)])
            document.key_at(new)
            if kept and document.format == "fbx" and new > 1.001 * old:
                what = f"The character goes from {old:.5g} to {new:.5g} fps. Its own clips last as long as they did"
                document.warnings.append(Notice(what, Code.FILE_ADJUSTED))
        settings.set_up_plant(document, self.rig, FileClip(""), options)
        set_pairs(self.rig, watched, options.pair)
        report = self._along_its_path(lambda: run(retargeting(self.rig, options.replace, watched), progress))
        action = bpy.data.actions[report.action]
        action.name = watched.clip
        note_name(action)
        return replace(report, action=action.name, summary=report.summary.replace(report.action, action.name))

    def _along_its_path(self, job: Callable[[], api.Report]) -> api.Report:
        scene = self.document.scene
        end = scene.frame_end
        if self.options.path:  # a path that was given is followed to its end
            scene.frame_end = values.LAST_FRAME
        report = job()
        if settings_of(self.rig).plant.path:
            last = played_span(self.rig)[1]
            scene.frame_end = max(end, last) if self.document.format == "blend" else last
        return report

    def _check(self, _: Progress) -> api.Report:
        self._clip_on_its_feet()
        settings.set_ground(self.document, settings_of(self.rig).plant, self.options.ground)
        return api.check_feet(self.rig)

    def _clip_on_its_feet(self) -> FileClip:
        if is_mixed(self.rig) and made_by(active_action(self.rig)) != "PLANT":
            self.clip = self.document.mix_down(self.rig)
        if self.clip is None:
            raise SurefootError(
                f"'{self.rig.name}' has no clip. Give a file with animation, or use `surefoot walk`.", Code.NO_CLIP
            )
        return self.clip

    def _frames(self) -> tuple[int, int]:
        """The result's own, and the scene's where its curves repeat."""
        scene = self.document.scene
        if isinstance(self.report, api.WalkReport) and not settings_of(bpy.data.actions[self.report.action]).is_shot:
            return self.report.frame_start, self.report.frame_end
        spans = [
            span
            for ob in ([self.rig] if self.rig.pose else [self.rig, *self.rig.children_recursive])
            if (span := played_span(ob))
        ]
        first, last = (min(spans)[0], max(span[1] for span in spans)) if spans else (scene.frame_start, scene.frame_end)
        if repeats(active_curves(self.rig)):
            return min(first, scene.frame_start), max(last, scene.frame_end)
        return first, last

    def ground(self) -> set[Object]:
        named = ground_objects(settings_of(self.rig).walk) | ground_objects(settings_of(self.rig).plant)
        return named - {self.rig, *belongings(self.rig)}

    def guides(self) -> set[Object]:
        """What the baked chains reach for."""
        chains = [settings_of(self.rig).chains[chain.name] for chain in self.report.chains]
        found = {ob for chain in chains for ob in (chain.trace or chain.target, chain.trace_surface)}
        return found - {None, self.rig}

    def outcome(self) -> Outcome:
        report, (first, last) = self.report, self.frames
        details: dict[str, Any] = {
            "armature": self.rig.name,
            "clip": report.action,
            "fps": scene_fps(self.document.scene),
        }
        details |= figures_of(report) | {"frame_start": first, "frame_end": last}
        outcome = Outcome(summary=str(replace(report, warnings=())), details=details)
        outcome.warn(report.warnings)
        for chain in details.get("chains", ()):
            stored = settings_of(self.rig).chains[chain["name"]]
            chain |= {"tip": stored.tip, "use_tail": stored.use_tail}
            if getattr(self.options, "reach", None) and stored.goal == "REACH":
                outcome.summary += f"\n  '{stored.tip}' reaches with its {'tail' if stored.use_tail else 'head'}"
        if self.options.command == "check":
            outcome.name_clip(self.clip.name)
        return outcome
