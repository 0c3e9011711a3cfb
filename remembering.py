"""Keeps the last few results of slow work, each under a key that says all that it was made from."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Remembered(Generic[Result]):
    """Keys and results must hold no Blender data, which may be gone by the next call."""

    def __init__(self, most: int = 4) -> None:
        self._most, self._results = most, dict[Hashable, Result]()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def get(self, key: Hashable, make: Callable[[], Result]) -> Result:
        self._results[key] = self._results.pop(key) if key in self._results else make()
        if len(self._results) > self._most:
            del self._results[next(iter(self._results))]
        return self._results[key]
