"""Gathers what the jobs of one file made, and writes it."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from .. import api
from ..errors import Code, Notice, SurefootError
from ..files.clips import FileClip, Part, play, playing_part, unplayed_pose
from ..files.document import Document
from ..files.exporting import export, splice
from ..files.formats import ONE_CLIP, check_file, format_of
from ..files.gltf.original import GltfOriginal
from ..files.losses import losses_on_export, missing_from
from ..files.original import Take
from ..files.takes import Made, Result, as_played, outlasting
from ..rig.scene.channels import PoseSnapshot
from ..rig.scene.evaluation import scene_fps
from ..rig.scene.versions import first_slot
from ..rig.settings.access import settings_of
from ..rig.settings.lists import unique_name
from .commands import Job


class Results:
    """For a `draft` of the output, or for none. Make it before any job has run."""

    def __init__(self, document: Document, options: Namespace, draft: Path | None) -> None:
        self.document, self.options, self.draft = document, options, draft
        self.kind = format_of(draft) if draft else ""
        self.made, self._clips, self._ground = list[Made](), list[FileClip](), set[Object]()
        self._stills = dict[Object, PoseSnapshot]()

    def begin(self, rig: Object) -> None:
        """Just before a job on it."""
        if not self._stills and self.options.command != "demo":
            self._clips = list(self.document.all_clips(rig))
        if rig not in self._stills:
            self._stills[rig] = unplayed_pose(rig)

    def name_for(self, clip: str) -> str:
        """What `--name` asks for, for a result of that clip; empty if it is not given."""
        name = (self.options.name or "").replace("{clip}", clip)
        if name in [own.name for own in (*self._clips, *(made.clip for made in self.made))]:
            remedy = "Put {clip} in --name" if self.made else "Give another --name"
            raise SurefootError(f"It already has a clip named '{name}'. {remedy}.", Code.WOULD_OVERWRITE)
        return name

    def add(self, jobs: list[Job], name: str) -> list[str]:
        """Those that play together now, as one clip. Returns the name that each job's result will have."""
        first, sources = jobs[0], [job.source for job in jobs if job.source]
        source = sources[0] if len({own.name for own in sources}) == 1 else None
        frames = min(job.frames[0] for job in jobs), max(job.frames[1] for job in jobs)
        self._ground |= {ob for job in jobs for ob in job.ground()}
        actions = [bpy.data.actions[job.report.action] for job in jobs]
        if self.kind == "blend":
            for action in actions:
                action.name = name or action.name
            self.made.append(Made(FileClip(actions[0].name), frames, scene_fps(self.document.scene), False, source))
            return [action.name for action in actions]
        name = name or (source.name if source else self._unused(first.clip_name))
        self._add(name, frames, source, [job.rig for job in jobs], first.is_cycle)
        for cycle in first.report.cycles[1:] if isinstance(first.report, api.WalkSetReport) else ():
            self._add_cycle(jobs, cycle)
        return [name] * len(jobs)

    def _unused(self, name: str) -> str:
        others = [] if self.options.only_result else self._clips
        return unique_name(name, [clip.name for clip in (*others, *(made.clip for made in self.made))])

    def _add_cycle(self, jobs: list[Job], cycle: api.GameCycle) -> None:
        for job in (job for job in jobs if isinstance(job.report, api.WalkSetReport)):
            action = bpy.data.actions[next(own.action for own in job.report.cycles if own.name == cycle.name)]  # type: ignore[attr-defined]
            play(FileClip("", {job.rig: Part(action, first_slot(action))}), [job.rig])
        self._add(
            self._unused(cycle.action), (jobs[0].frames[0], cycle.frame_end), None, [job.rig for job in jobs], True
        )

    def _add(
        self, name: str, frames: tuple[int, int], source: FileClip | None, rigs: list[Object], is_cycle: bool
    ) -> None:
        scene, splicer, options = self.document.scene, self.document.splicer, self.options
        if self.made and self.kind in ONE_CLIP:
            raise SurefootError(
                f"A .{self.kind} holds one clip. Write several to a .glb, .fbx or .blend, or run them apart.",
                Code.BAD_OPTION,
            )
        fps, take = scene_fps(scene), None
        is_loop = is_cycle or FileClip("", {rig: part for rig in rigs if (part := playing_part(rig))}).loops
        is_prompt = is_loop or options.command == "retarget"
        if splicer and self.kind in splicer.original.formats and not (options.keep_ground and self._ground):
            at = np.arange(frames[0], frames[1] + 1.0)
            ends = [end for end in (source.span if source else ()) if 0.01 < max(at[0] - end, end - at[-1]) < 1]
            at = np.sort(np.r_[at, ends])
            if (transforms := splicer.transforms([rig for rig in rigs if rig.pose], source, at)) is not None:
                times, index = (
                    (at - (source.zero if source else splicer.original.zero)) / fps,
                    source.index if source else None,
                )
                take = Take(name, times, transforms, index, bool(source and source.name == name), times[0] * is_prompt)
        clip = FileClip(name) if self.kind in ONE_CLIP else as_played(scene, name, frames)
        self.made.append(Made(clip, frames, fps, is_prompt, source, take))

    def write(self, draft: Path, replaces_input: bool) -> list[Notice]:
        """Returns warnings. What an output would lose is refused if it `replaces_input`."""
        document = self.document
        if document.format != "blend":
            document.key_at(max(made.fps for made in self.made))
        result, notices = self._result(), list[Notice]()
        lost = (
            []
            if (is_spliced := splice(document, result, draft))
            else losses_on_export(document, result, self.kind, replaces_input)
        )
        if not is_spliced and not (lost and replaces_input):
            notices = export(result, draft)
        if draft.exists():
            _check_whole(draft)
            lost += [] if is_spliced else missing_from(document, draft)
        if lost and replaces_input:
            raise SurefootError(f"{lost[0]}. Name another output, so that the input keeps it.", Code.DATA_LOST)
        return lost + notices

    def _result(self) -> Result:
        document, options, names = self.document, self.options, [made.clip.name for made in self.made]
        others = [] if options.only_result else [clip for clip in self._clips if clip.name not in names]
        scenery = {ob for ob in bpy.data.objects if settings_of(ob).is_scenery}
        for rig in self._stills:
            scenery |= set(getattr(settings_of(rig).walk.footprint_collection, "objects", ()))
        helpers = scenery - (self._ground if options.keep_ground else set())
        if not options.only_result:
            worked_on = {own for rig in self._stills for own in (rig, *rig.children_recursive * (not rig.pose))}
            others += outlasting(
                self.made[-1].frames_at(scene_fps(document.scene)), helpers | worked_on, others, names[-1]
            )
        asset = document.original.file.tree["asset"] if isinstance(document.original, GltfOriginal) else {}
        return Result(
            made=self.made,
            others=others,
            stills=self._stills,
            helpers=helpers,
            up=document.up[0] if document.format == "bvh" else "Y",
            deform_only=options.deform_only,
            custom_properties=document.format != "blend",
            wanted=document.contents,
            copyright=str(asset.get("copyright", "")),
        )


def _check_whole(draft: Path) -> None:
    """Some of Blender's writers take no notice of a full disk."""
    try:
        check_file(draft)
    except SurefootError as error:
        raise SurefootError(
            "The result was cut off as it was written. See whether the disk is full.", Code.CANNOT_WRITE
        ) from error
