"""Sets the poses of bones and objects on the current frame, all or nothing."""

from __future__ import annotations

from types import TracebackType
from typing import Any

import numpy as np
from mathutils import Matrix

from ...maths import rotations
from ...skeleton.bone import Basis
from ..scene.channels import Place, rotation_property, rotation_values
from ..settings.access import joint_settings


class PoseEdit:
    """Use it in a `with` block: if anything is raised there, every property that was set is put back."""

    def __init__(self) -> None:
        self._before: dict[tuple[Place, str], Any] = {}

    def __enter__(self) -> PoseEdit:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if kind is not None:
            self.undo()

    @property
    def changed(self) -> list[tuple[Place, str]]:
        return list(self._before)

    def undo(self) -> None:
        for (place, name), value in self._before.items():
            setattr(place.owner, name, value)

    def assign(self, place: Place, name: str, value: Any) -> None:
        owner = place.owner
        self._before.setdefault((place, name), getattr(owner, name)[:])
        setattr(owner, name, value)

    def set(
        self,
        place: Place,
        basis: Basis,
        *,
        rotation: bool = True,
        scale: bool = False,
        location: bool = False,
        source: Basis | None = None,
    ) -> None:
        """Take parts of a one-frame basis. `source` is the pose that it is a blend or stretch of."""
        owner = place.owner
        if rotation:
            mode = owner.rotation_mode
            turn = Matrix(basis.rotation[..., 0].tolist()).to_quaternion()
            if mode == "QUATERNION":
                values: Any = turn if turn.dot(owner.rotation_quaternion) >= 0 else turn * -1
            else:
                values = rotation_values(mode, np.array(turn, float)[:, None], basis.values[:, 0])[:, 0].tolist()
            self.assign(place, rotation_property(mode), values)
        if scale:
            self.assign(place, "scale", basis.scale[:, 0].tolist())
        if location:
            self.assign(place, "location", basis.location[:, 0].tolist())
        settings = joint_settings(owner)
        if source is not None and (location or settings.slid_from != settings.slid_to):
            settings.slid_from, settings.slid_to = (own.location[:, 0].tolist() for own in (source, basis))
        if source is not None:
            settings.posed_from, settings.posed_to = _packed(source), _packed(basis)
        if settings.is_blended != (source is not None):
            settings.is_blended = source is not None


def _packed(basis: Basis) -> list[float]:
    return np.concatenate([rotations.to_quaternion(basis.rotation), basis.scale])[:, 0].tolist()


def unblended(place: Place, basis: Basis) -> Basis:
    """The pose that the bone's blend or stretch started from, so that solving twice does not pile up."""
    settings = joint_settings(place.owner)
    if not settings.is_blended:
        return basis
    source, result = (np.array(packed, float)[:, None] for packed in (settings.posed_from, settings.posed_to))
    same_turn = rotations.distance(basis.rotation, rotations.from_quaternion(result[:4]))[0] < 1e-5
    rotation = rotations.from_quaternion(source[:4]) if same_turn else basis.rotation
    location = basis.location
    if settings.slid_from != settings.slid_to and np.allclose(location[:, 0], settings.slid_to):
        location = np.array(settings.slid_from, float)[:, None]
    return Basis(location, rotation, source[4:] if np.allclose(basis.scale, result[4:]) else basis.scale, basis.values)
