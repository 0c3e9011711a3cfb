"""One task, in the worker: open the file, call `api`, render the preview, write the result."""

from __future__ import annotations

import traceback
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from .. import api
from ..errors import SurefootError
from ..files.clips import Clip, playing_part, unplayed_pose
from ..files.document import Document, Reading
from ..files.exporting import Result, export
from ..files.formats import format_of
from ..files.importing import last_words
from ..files.preview import render_preview
from ..rig.clips import repeats
from ..rig.ground import ground_objects
from ..rig.lists import unique_name
from ..rig.stage import scene_fps
from ..rig.wiring import uses_nla
from . import settings, values
from .figures import figures_of, missed_thresholds
from .inspection import inspect
from .outcomes import Outcome, Status
from .tasks import identity

Progress = Callable[[float], object]
_STAGES = {"reading": (0.0, 0.2), "working": (0.2, 0.5), "rendering": (0.5, 0.8), "writing": (0.8, 1.0)}
_SCRIPTS_OFF = "The file has scripts or Python drivers. They were not run, so what they move stood still"


def carry_out(options: Namespace, places: dict[str, Any], tell: Callable[[str, float], object]) -> Outcome:
    """`places` has the paths of the input, and of the drafts to write. `tell` hears the stage and the share done."""

    def stage(name: str) -> Progress:
        start, end = _STAGES[name]
        tell(name, start)
        return lambda done: tell(name, start + done * (end - start))

    try:
        stage("reading")
        if options.command == "demo":
            document = Document(None, Reading())
        else:
            document = Document(Path(places["input"]), Reading(options.up or "", options.scale, options.fps or 0.0))
        progress = stage("working")
        if options.command == "inspect":
            return inspect(document, options)
        job = _Job(document, options, progress)
        _check_not_needed(places["replaces"])
        if "preview" in places:
            render_preview(job.rig, job.ground(), job.frames, Path(places["preview"]), stage("rendering"))
        outcome = job.outcome()
        if "output" in places:
            stage("writing")
            job.write(Path(places["output"]), outcome)
        outcome.missed = missed_thresholds(document, job.report, outcome.warnings, options)
        outcome.status = Status.MISSED if outcome.missed else Status.OK
        return outcome
    except SurefootError as error:
        return Outcome(status=Status.BAD_INPUT, error=str(error))
    except Exception as error:
        traceback.print_exc()
        fault = f"{type(error).__name__}: {last_words(error)}"
        return Outcome(status=Status.FAILED, error=f"Surefoot failed with {fault}. See where with --verbose.")


def _check_not_needed(replaced: list[str]) -> None:
    needed = [block for block in (*bpy.data.libraries, *bpy.data.images) if block.filepath]
    needed_places = {identity(Path(bpy.path.abspath(block.filepath, library=block.library))) for block in needed}
    for path in replaced:
        if identity(Path(path)) in needed_places:
            raise SurefootError(f"Writing '{path}' would replace a file that the input uses. Name another output.")


def _rename(outcome: Outcome, action: str, clip: str) -> None:
    """Speak of the clip by the name that it has in the file, not by its action's."""
    outcome.summary, outcome.details["clip"] = outcome.summary.replace(f"'{action}'", f"'{clip}'", 1), clip


class _Job:
    """A command that has been run on a document. `source` is the clip that the result takes the place of."""

    def __init__(self, document: Document, options: Namespace, progress: Progress) -> None:
        self.document, self.options = document, options
        self.source: Clip | None = None
        if options.command == "demo":
            self.report = api.add_example(settings.identifier(options.example))
            self.rig, self.clips = bpy.context.object, list[Clip]()
            self.still = unplayed_pose(self.rig)
        else:
            self.rig = document.choose_armature(options.armature)
            self.clip = document.choose_clip(self.rig, options.action, must_decide=options.command != "walk")
            self.clips, self.still = document.all_clips(self.rig), unplayed_pose(self.rig)
            self.report = getattr(self, f"_{options.command}")(progress)
        self.frames = self._frames()

    def _bake(self, progress: Progress) -> api.Report:
        document, rig, options, self.source = self.document, self.rig, self.options, self.clip
        if options.holds:
            return api.bake_holds(rig, progress=progress)
        chains = settings.set_up_chains(document, rig, options)
        return api.bake(
            rig,
            chains=chains,
            frame_start=options.start,
            frame_end=options.end,
            frame_step=options.step,
            loop=options.loop,
            reduce=settings.world_length(document, options.reduce) if options.reduce else 0.0,
            new_action=bool(options.name and self.clip),
            progress=progress,
        )

    def _walk(self, progress: Progress) -> api.Report:
        self.document.warnings += settings.set_stance(self.document, self.rig, self.clip, self.options.stance)
        if self.document.format != "blend" and not self.options.leader:
            self.document.scene.frame_start = self.document.scene.frame_end = 1
        settings.set_up_walk(self.document, self.rig, self.options)
        return api.walk(self.rig, progress=progress)

    def _plant(self, progress: Progress) -> api.Report:
        self.source, scene = self._clip_on_its_feet(), self.document.scene
        settings.set_up_plant(self.document, self.rig, self.source, self.options)
        end = scene.frame_end
        if self.options.path:  # a path that was given is followed to its end
            scene.frame_end = values.LAST_FRAME
        report = api.plant(self.rig, progress=progress)
        if self.rig.surefoot.plant.path:
            last = Clip("", {self.rig: playing_part(self.rig)}).frames[1]
            scene.frame_end = max(end, last) if self.document.format == "blend" else last
        return report

    def _check(self, _: Progress) -> api.Report:
        self._clip_on_its_feet()
        settings.set_ground(self.document, self.rig.surefoot.plant, self.options.ground)
        return api.check_feet(self.rig)

    def _clip_on_its_feet(self) -> Clip:
        if self.clip is None:
            raise SurefootError(f"'{self.rig.name}' has no clip. Give a file with animation, or use `surefoot walk`.")
        self.document.warnings += settings.set_stance(self.document, self.rig, self.clip, self.options.stance)
        return self.clip

    def _frames(self) -> tuple[int, int]:
        """The result's own, or the scene's where it plays on through repeats or NLA strips."""
        scene, part = self.document.scene, playing_part(self.rig)
        if isinstance(self.report, api.WalkReport) and not self.rig.surefoot.walk.use_timing:
            return self.report.frame_start, self.report.frame_end
        first, last = Clip("", {self.rig: part}).frames if part else (scene.frame_start, scene.frame_end)
        if uses_nla(self.rig) or (part and repeats(part.curves)):
            return min(first, scene.frame_start), max(last, scene.frame_end)
        return first, last

    def ground(self) -> set[Object]:
        return {
            ob for group in (self.rig.surefoot.walk, self.rig.surefoot.plant) for ob in ground_objects(self.rig, group)
        }

    def outcome(self) -> Outcome:
        report, (first, last) = self.report, self.frames
        warnings = [*self.document.warnings, *report.warnings, *[_SCRIPTS_OFF] * bpy.app.autoexec_fail]
        details = {"armature": self.rig.name, "clip": None, "fps": scene_fps(self.document.scene)}
        details |= figures_of(report) | {"frame_start": first, "frame_end": last}
        outcome = Outcome(summary=str(replace(report, warnings=())), warnings=warnings, details=details)
        _rename(outcome, report.action, self.clip.name if self.options.command == "check" else report.action)
        return outcome

    def write(self, path: Path, outcome: Outcome) -> None:
        document, options, action = self.document, self.options, bpy.data.actions[self.report.action]
        name = options.name or (self.source.name if self.source else "")
        others = [] if options.only_result else [clip for clip in self.clips if clip.name != name]
        name = name or unique_name(action.name, [clip.name for clip in others])
        if format_of(path) == "blend":
            action.name = options.name or action.name
            name = action.name
        result = Result(
            rig=self.rig,
            name=name,
            frames=self.frames,
            others=others,
            still=self.still,
            helpers=document.helpers - (self.ground() if options.keep_ground else set()),
            up=document.up[0] if document.format == "bvh" else "Y",
            deform_only=options.deform_only,
            custom_properties=document.format != "blend",
        )
        outcome.warnings += export(result, path)
        _rename(outcome, self.report.action, name)
