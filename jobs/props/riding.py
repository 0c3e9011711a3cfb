"""The keys by which a prop rides the hand, as Blender plays that."""

from __future__ import annotations

import numpy as np

from ...errors import Code, Notice, SurefootError
from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.rotations import nearest_rotation
from ...maths.vectors import norm
from ...rig.keys.carried import key_prop
from ...rig.keys.patching import PatchWriter
from ...rig.scene.channels import Place
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.motion import Wanted
from ...rig.scene.sampling import read_now
from ..report import length_text
from .plan import RIDES, TOUCHES, Plan


def key_ride(plan: Plan, writer: PatchWriter) -> list[Notice]:
    wanted, place = _ride(plan), Place(plan.prop)
    notices = key_prop(plan.scene, writer, plan.held, wanted, plan.size)
    shown = plan.read({place}, plan.held).world(place).widened(len(plan.held))
    beyond = read_now(plan.scene, Wanted(bases={place}), plan.held[-1] + np.array([0, 1.0]), Dependencies())
    drift = np.ptp(beyond.bases[place].location, axis=1).max()
    corners = take(wanted, slice(1)).inverted().carry(plan.shape.corners)
    if norm(shown.origin - wanted.origin).max() > RIDES * plan.size or drift > RIDES * plan.size:
        raise SurefootError(
            f"{plan.subject}: '{plan.prop.name}' does not follow its keys. Clear its constraints, drivers, "
            "NLA strips and delta transforms.",
            Code.OVERRULED,
        )
    worst = max(norm(shown.carry(own[:, None]) - wanted.carry(own[:, None])).max() for own in corners.T)
    if worst > TOUCHES * plan.size:
        shifts = f"'{plan.prop.name}' shifts in the hand by up to {length_text(plan.scene, worst)}"
        notices.append(Notice(f"{shifts}. Clear its constraints, and scale it and its parent evenly", Code.OVERRULED))
    return notices


def _ride(plan: Plan) -> Affine:
    """The prop's world matrix on the held frames, as the first hand takes it from where it is on the first."""
    shown, count = plan.read({plan.tips[0].place, Place(plan.prop)}, plan.held), len(plan.held)
    hand = shown.world(plan.tips[0].place).widened(count)
    hand = Affine(nearest_rotation(hand.linear), hand.origin)
    return hand @ take(hand, slice(1)).inverted() @ take(shown.world(Place(plan.prop)), slice(1))
