"""Outputs are written under a hidden name beside their place, and renamed once they are whole."""

from __future__ import annotations

import os
import secrets
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from ..errors import Code, SurefootError
from ..files.formats import FORMATS, PREVIEWS, format_of

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


class Draft:
    """`path` is where to write. It is in the output's own folder, so that relative paths in the file hold."""

    def __init__(self, output: Path) -> None:
        self.output, self._place = output, Path(os.path.realpath(output))
        kind = format_of(output) if format_of(output) in (*FORMATS, *PREVIEWS) else "blend"
        self.path = self._place.parent / f".surefoot-{secrets.token_hex(6)}.{kind}"
        self._new_folders = [folder for folder in self._place.parents if not os.path.exists(folder)]

    def prepare(self) -> None:
        """Find out before the work whether it can be written."""
        try:
            if self._place.exists() and not self._place.is_file():
                raise SurefootError(
                    f"'{self.output}' is not a file, and cannot be replaced. Name another output.", Code.CANNOT_WRITE
                )
            # A rename asks only the folder's leave, and the administrator may write to anything.
            if self._place.exists() and not (
                os.access(self._place, os.W_OK) and self._place.stat().st_mode & _WRITABLE
            ):
                raise SurefootError(
                    f"'{self.output}' is read-only. Make it writable, or name another output.", Code.CANNOT_WRITE
                )
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.with_suffix(".busy").touch()  # keeps another run from removing the folder as empty
        except OSError as error:
            raise self._refusal(error) from error

    def publish(self) -> None:
        try:
            with self.path.open("rb+") as file:
                os.fsync(file.fileno())
            if self._place.exists():
                shutil.copymode(self._place, self.path)
            self.path.replace(self._place)
        except OSError as error:
            raise self._refusal(error) from error

    def discard(self) -> None:
        """Remove what is left of it, and the folders that were made for it if they are empty."""
        with suppress(OSError):
            for leftover in self.path.parent.glob(f"{self.path.stem}*"):
                leftover.unlink()
            for folder in self._new_folders:
                folder.rmdir()

    def _refusal(self, error: OSError) -> SurefootError:
        return SurefootError(
            f"'{self.output}' cannot be written: {error.strerror}. Name another output.", Code.CANNOT_WRITE
        )
