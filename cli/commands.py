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
from ..files.clips import FileClip, Part, animated, unplayed_pose
from ..files.document import Document
from ..files.mixing import is_mixed, played_span
from ..files.takes import Result, outlasting
from ..jobs.likeness.retarget import retargeting
from ..progress import run
from ..rig.ground.reading import ground_objects
from ..rig.keys.active_clip import repeats
from ..rig.keys.results import made_by
from ..rig.scene.evaluation import scene_fps
from ..rig.scene.skin import belongings
from ..rig.scene.versions import active_action, active_curves, first_slot
from ..rig.settings.access import settings_of
from ..rig.settings.lists import unique_name
from . import settings, values
from .borrowing import Borrowed, set_pairs, set_styles
from .figures import figures_of
from .outcomes import Outcome

Progress = Callable[[float], object]
_DRIVERS_OFF = Notice(
    "The file has drivers that need Python. They were not run, so what they move stood still", Code.DRIVERS_OFF
)


def _has_python_drivers() -> bool:
    drivers = [curve.driver for owner in animated() for curve in owner.animation_data.drivers if not curve.mute]
    return bpy.app.autoexec_fail and any(d.type == "SCRIPTED" and not d.is_simple_expression for d in drivers)


class Job:
    """A command that has been run on a document. `source` is the clip that the result takes the place of."""

    def __init__(self, document: Document, options: Namespace, borrowed: Borrowed, progress: Progress) -> None:
        self.document, self.options, self.borrowed = document, options, borrowed
        self.source: FileClip | None = None
        if options.command == "demo":
            self.report = api.add_example(settings.identifier(options.example))
            self.rig, self.clips = bpy.context.object, list[FileClip]()
            self.still = unplayed_pose(self.rig)
        else:
            named = (options.to_armature, "--to-armature") if options.to else (options.armature, "--armature")
            self.rig = document.choose_armature(*named)
            # A walk needs no clip, and a .blend that plays none is baked into a new action.
            optional = options.command in ("walk", "retarget") or (
                options.command == "bake" and document.format == "blend"
            )
            self.clip = document.choose_clip(self.rig, None if options.to else options.action, must_decide=not optional)
            self.clips, self.still = document.all_clips(self.rig), unplayed_pose(self.rig)
            if options.name in [clip.name for clip in self.clips]:
                raise SurefootError(
                    f"It already has a clip named '{options.name}'. Give another --name.", Code.WOULD_OVERWRITE
                )
            self.report = getattr(self, f"_{options.command}")(progress)
        self.frames = self._frames()

    def _bake(self, progress: Progress) -> api.Report:
        document, rig, options, self.source = self.document, self.rig, self.options, self.clip
        keeps_source = bool(options.name and self.clip)
        if options.holds:
            return api.bake_holds(rig, progress=progress, new_action=keeps_source)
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
        settings.set_stance(self.document, self.rig, self.clip, self.options.stance)
        if self.document.format != "blend" and not self.options.leader:
            self.document.scene.frame_start = self.document.scene.frame_end = 1
        settings.set_up_walk(self.document, self.rig, self.options)
        set_styles(self.document, self.rig, self.options, self.borrowed)
        if self.options.save_style:
            api.save_style(self.rig, filepath=os.path.abspath(self.options.save_style))
        return (api.walk_set if self.options.game_set else api.walk)(self.rig, progress=progress)

    def _plant(self, progress: Progress) -> api.Report:
        self.source = self._clip_on_its_feet()
        settings.set_up_plant(self.document, self.rig, self.source, self.options)
        return self._along_its_path(lambda: api.plant(self.rig, progress=progress))

    def _retarget(self, progress: Progress) -> api.Report:
        document, watched = self.document, self.borrowed.watched
        if document.format != "blend":
            document.key_at(max([watched.fps, *map(document.rate_of, self.clips * (not self.options.only_result))]))
        settings.set_up_plant(document, self.rig, FileClip(""), self.options)
        set_pairs(self.rig, watched, self.options.pair)
        report = self._along_its_path(lambda: run(retargeting(self.rig, watched=watched), progress))
        action = bpy.data.actions[report.action]
        action.name = watched.clip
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
        settings.set_stance(self.document, self.rig, self.clip, self.options.stance)
        return self.clip

    def _frames(self) -> tuple[int, int]:
        """The result's own, and the scene's where its curves repeat."""
        scene = self.document.scene
        if isinstance(self.report, api.WalkReport) and not settings_of(bpy.data.actions[self.report.action]).is_shot:
            return self.report.frame_start, self.report.frame_end
        first, last = played_span(self.rig) or (scene.frame_start, scene.frame_end)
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
        outcome.warn([*self.document.warnings, *report.warnings])
        if _has_python_drivers():
            outcome.warn([_DRIVERS_OFF])
        for chain in details.get("chains", ()):
            stored = settings_of(self.rig).chains[chain["name"]]
            chain |= {"tip": stored.tip, "use_tail": stored.use_tail}
            if getattr(self.options, "reach", None) and stored.goal == "REACH":
                outcome.summary += f"\n  '{stored.tip}' reaches with its {'tail' if stored.use_tail else 'head'}"
        if self.options.command == "check":
            outcome.name_clip(self.clip.name)
        return outcome

    def result(self, kind: str) -> Result:
        """What to write in a file of this format."""
        document, options, action = self.document, self.options, bpy.data.actions[self.report.action]
        if kind == "bvh" and isinstance(self.report, api.WalkSetReport):
            raise SurefootError("A BVH holds one clip. Write the set to a .glb, .fbx or .blend.", Code.BAD_OPTION)
        name = options.name or (self.source.name if self.source else "")
        others = [] if options.only_result else [clip for clip in self.clips if clip.name != name]
        name = name or unique_name(action.name, [clip.name for clip in others])
        for cycle in self.report.cycles[1:] if isinstance(self.report, api.WalkSetReport) else ():
            own = bpy.data.actions[cycle.action]
            taken = [name, *(clip.name for clip in others)]
            others.append(FileClip(unique_name(own.name, taken), {self.rig: Part(own, first_slot(own))}))
        scenery = {ob for ob in bpy.data.objects if settings_of(ob).is_scenery}
        scenery |= set(getattr(settings_of(self.rig).walk.footprint_collection, "objects", ()))
        helpers = scenery - (self.ground() if options.keep_ground else set())
        if not options.only_result:
            others += outlasting(self.rig, self.frames, helpers, others, name)
        if kind == "blend":
            action.name = options.name or action.name
            name = action.name
        return Result(
            rig=self.rig,
            name=name,
            frames=self.frames,
            others=others,
            still=self.still,
            helpers=helpers,
            up=document.up[0] if document.format == "bvh" else "Y",
            deform_only=options.deform_only,
            custom_properties=document.format != "blend",
        )
