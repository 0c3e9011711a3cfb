"""Measures the clip that a rig plays, with the contacts that it is said to have and any others that it shows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...locomotion.contacts.contact import Contact, contacts_within
from ...locomotion.contacts.stillness import even_belt, other_contacts
from ...locomotion.faults import Stage
from ...locomotion.loops import Laps
from ...locomotion.travel import drift_of
from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.vectors import Array
from ...progress import Work, part
from ...skeleton.clip import Clip
from .footing import Footing, measuring
from .subject import Subject
from .survey import Survey, surveying


def own_lap(survey: Survey) -> Clip:
    clip, own = survey.clip, survey.laps.own
    known = {bone: take(pose.widened(clip.count), own) for bone, pose in clip.known.items()}
    return Clip(clip.skeleton, clip.frames[own], take(clip.armature.widened(clip.count), own), known=known)


def in_own_lap(laps: Laps, contacts: list[Contact]) -> list[Contact]:
    return contacts_within([contact.shifted(-laps.own.start) for contact in contacts], 0, len(laps.frames) - 1)


def found_belt(subject: Subject, survey: Survey) -> Affine | None:
    """On the clip's own frames, if it runs on the spot."""
    if not survey.found.belt.any():
        return None
    return drift_of(even_belt(survey.clip, survey.found, subject.size)[:, survey.laps.own], survey.laps.frames, 0)


def all_contacts(
    subject: Subject, survey: Survey, stored: list[list[Contact]], belt: Affine | None
) -> list[list[Contact]]:
    """On the samples of the clip's own lap: those `stored` by frame, and the support phases that they leave out."""
    laps, found = survey.laps, survey.found
    known = [Laps(laps.frames, len(laps.frames)).on_samples(own) for own in stored]
    found = replace(
        found, contacts=[in_own_lap(laps, own) for own in found.contacts], heights=found.heights[..., laps.own]
    )
    others = other_contacts(own_lap(survey), found, known, belt, subject.size)
    return [own + more for own, more in zip(known, others, strict=True)]


def inspecting_walk(subject: Subject, frames: Array, contacts: list[list[Contact]], stage: Stage) -> Work[Footing]:
    """A walk was made from its `contacts`, so none need be sought. A foot that moves between them counts as skating."""
    body = subject.creature.body
    bones, times = [body.bone, *filter(None, [body.head]), *subject.parts.bones], np.asarray(frames, float)
    clip = yield from part(subject.reading(times, subject.with_outline(bones, len(times))), 0, 0.4)
    on_samples = [[contact.shifted(-int(frames[0])) for contact in own] for own in contacts]
    footing = yield from part(measuring(subject, clip, [*on_samples, []], stage), 0.4, 1)
    return footing


def inspecting(subject: Subject, frames: Array, stored: list[list[Contact]], stage: Stage) -> Work[Footing]:
    """For the result of a job, which knows its `stage`."""
    bones = [contact.bone for own in stored for contact in own]
    survey = yield from part(surveying(subject, np.asarray(frames, float), bones), 0, 0.5)
    yield 0.5
    contacts = all_contacts(subject, survey, stored, stage.belt)
    footing = yield from part(measuring(subject, own_lap(survey), contacts, stage), 0.5, 1)
    return footing
