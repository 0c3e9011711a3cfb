"""Key reduction: keeps the frames without which straight interpolation would stray too far."""

from collections.abc import Callable

import numpy as np

from .vectors import Array, norm

_BETWEEN = 4  # places checked from each frame to the next
_MARGIN = 0.97  # for what lies between those places


def needed_frames(values: Array, points: Callable[[Array], Array], distance: float) -> Array:
    """Indices of the frames of `values` (C, F) to keep. The first and last always stay.

    `points` turns values (C, N) into the points (3, P, N) that must stay within `distance` of where all
    frames put them.
    """
    count = values.shape[-1]
    if count < 3:
        return np.arange(count)
    times = np.arange((count - 1) * _BETWEEN + 1) / _BETWEEN

    def played(kept: Array, at: Array) -> Array:
        return points(np.array([np.interp(at, kept, row[kept]) for row in values]))

    full = played(np.arange(count), times)
    kept, open_places = np.array([0, count - 1]), np.arange(len(times))
    while len(open_places):
        at = times[open_places]
        error = norm(played(kept, at) - full[..., open_places]).max(0)
        segment = np.minimum(np.searchsorted(kept, at, "right") - 1, len(kept) - 2)
        worst = np.zeros(len(kept) - 1)
        np.maximum.at(worst, segment, error)
        failing = (worst > _MARGIN * distance) & (np.diff(kept) > 1)
        peaks = np.flatnonzero(failing[segment] & (error == worst[segment]))
        start, end = kept[segment[peaks]], kept[segment[peaks] + 1]
        inset = np.maximum((end - start) // 8, 1)  # lopsided splits would make this quadratic
        kept = np.union1d(kept, np.clip(np.rint(at[peaks]).astype(int), start + inset, end - inset))
        open_places = open_places[failing[segment]]
    return kept
