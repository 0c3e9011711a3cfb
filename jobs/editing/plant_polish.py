"""The animator's polish of a planted clip, on its way into the next plant."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from bpy.types import Action, Object

from ...locomotion.contacts.contact import Contact, in_turn
from ...locomotion.editing.timeline import Tie, timeline_of
from ...locomotion.faults import Stage
from ...locomotion.fit.problem import TRUNK
from ...maths.signals import smooth
from ...rig.editing.polish import Polish, restore_stills
from ...rig.keys.rig_poser import RigPoser
from ...rig.settings.access import settings_of
from ..parts.inspecting import in_own_lap, own_lap
from ..parts.placing import Layout
from ..parts.subject import Subject
from .carrying import Carried, carry_polish


def carry_into_plant(
    subject: Subject,
    poser: RigPoser,
    old: Polish | None,
    layout: Layout,
    contacts: dict[int, list[Contact]],
    stage: Stage,
) -> Carried:
    """`contacts` are by leg, with TRUNK for the rest of the body, and count the survey's samples.

    With no such entry single legs are planted under the edited body, so the polish is only passed on.
    """
    creature, laps = subject.creature, layout.survey.laps
    if old is not None and TRUNK not in contacts:
        return Carried(replace(old, lost=()))
    own = {index: in_own_lap(laps, some) for index, some in contacts.items()}
    held = [(leg, own.get(index, [])) for index, leg in enumerate(creature.legs)]
    for arm in subject.parts.limbs[len(creature.legs) :]:
        if rests := [contact for contact in own.get(TRUNK, []) if contact.bone == arm.foot]:
            held.append((arm, rests))
    places = smooth(own_lap(layout.survey).track(creature.body.bone).origin, 0.4 * stage.fps)
    lands = np.array([laps.frames[phase[0].start] for phase in in_turn(held[0][1])])
    tie = Tie.ROUTE if layout.cycle else Tie.FRAME if stage.seam is None else Tie.LOOP
    return carry_polish(subject, poser, old, timeline_of(laps.frames, places, lands, tie, subject.size), held, stage)


def copy_own_keys(rig: Object, old: Action, polish: Polish, carried: Carried) -> None:
    """Gives the plant that the rig plays the curves and pose markers that the animator added to the `old` one."""
    restore_stills(rig, polish)
    known = {*rig.animation_data.action.pose_markers.keys(), *settings_of(rig).legs.keys()}
    markers = [(marker.name, marker.frame) for marker in old.pose_markers if marker.name not in known]
    carried.copy_into(rig, markers * settings_of(rig).plant.keep_edits)
