"""Checks a BVH file and restates it in the one layout that Blender's importer reads without fail."""

from __future__ import annotations

import codecs
import math
import re
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from ..errors import Code, Notice, SurefootError

_HEADER = re.compile(r"MOTION\s+Frames\s*:?\s*(\S+)\s+Frame\s*Time\s*:?\s*(\S+)[^\n]*", re.IGNORECASE)
_PART = re.compile(
    r"\s*(?:(?P<joint>(?:ROOT|JOINT)[ \t]+(?P<name>[^\n{]*[^\s{])|End\s+Site(?P<label>[^\n{]*))\s*\{"
    r"\s*OFFSET(?P<offset>(?:\s+[^\s{}]+){3})"
    r"(?:\s*CHANNELS\s+(?P<count>\d+)(?P<channels>(?:\s+[XYZ](?:position|rotation|scale))*))?|\})",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"^[ \t]*(#|//).*$", re.MULTILINE)


@dataclass(frozen=True)
class CleanBvh:
    """`frame_time` is in seconds. `warnings` are for the user, and `left_out` names what the text lacks."""

    text: str
    frame_time: float
    warnings: list[Notice]
    left_out: list[str]


def decoded(content: bytes) -> str:
    """Text in UTF-8, UTF-16 or Windows' own encoding, without a byte-order mark, and with plain line ends."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", "replace")
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = content.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    return re.sub(r"\r+\n?", "\n", text).replace("\xa0", " ").rstrip("\x1a\x00")


def clean_bvh(path: Path) -> CleanBvh:
    text = _COMMENT.sub("", decoded(path.read_bytes()))
    header = _HEADER.search(text)
    if header is None:
        raise SurefootError(
            f"'{path}' is cut off before its MOTION, Frames and Frame Time. Export or copy it again.", Code.BAD_FILE
        )
    lines, kinds, left_out = _skeleton(path, text[: header.start()].rstrip())
    channels, scales = len(kinds), [kind.lower().endswith("scale") for kind in kinds]
    declared, frame_time = _numbers(path, header.groups(), _line_of(text, header.end()))
    if not 1e-4 <= frame_time <= 1:
        raise SurefootError(
            f"'{path}' has a Frame Time of {frame_time:g}. Make it the seconds from frame to frame.", Code.BAD_FILE
        )

    numbered = enumerate(text[header.end() :].split("\n"), _line_of(text, header.end()))
    rows = [(number, line.split()) for number, line in numbered if line.strip()]
    whole = len(rows) - bool(rows and len(rows[-1][1]) < channels)
    for number, row in rows[:whole]:
        if len(row) != channels:
            raise SurefootError(
                f"'{path}' has {len(row)} values on line {number}, for {channels} channels. Export it again.",
                Code.BAD_FILE,
            )
        _numbers(path, row, number)
    if whole < max(declared, len(rows), 1):
        raise SurefootError(
            f"'{path}' is cut off after {whole} of its {declared:g} frames. Export or copy it again.", Code.BAD_FILE
        )
    warnings = (
        [Notice(f"The file says {declared:g} frames but holds {whole}; all were read", Code.FILE_ADJUSTED)]
        if whole > declared
        else []
    )
    if any(abs(float(word) - 1) > 1e-4 for _, row in rows for word in compress(row, scales)):
        warnings.append(Notice("Its joints change their scale, which Blender does not read from a BVH", Code.DATA_LOST))
    kept = [not is_scale for is_scale in scales]
    lines += ["MOTION", f"Frames: {whole}", f"Frame Time: {frame_time}"]
    lines += [*(" ".join(compress(row, kept)) for _, row in rows), ""]
    return CleanBvh("\n".join(lines), frame_time, warnings, left_out + ["the scale channels"] * any(scales))


def _skeleton(path: Path, text: str) -> tuple[list[str], list[str], list[str]]:
    """The lines of the HIERARCHY, all its channels, and what else the lines leave out."""
    start = re.search("HIERARCHY", text, re.IGNORECASE)
    lines, place, depth, channels = ["HIERARCHY"], start.end() if start else 0, 0, list[str]()
    has_named_ends = False
    while place < len(text):
        part = _PART.match(text, place)
        names = (part["channels"] or "").split() if part else []
        if part is None or len(names) != int(part["count"] or 0) or not (depth or part["name"]):
            line = _line_of(text, len(text) - len(text[place:].lstrip()))
            raise SurefootError(
                f"'{path}' has a joint that makes no sense at line {line}. Export it again.", Code.BAD_FILE
            )
        if part["joint"]:
            offset = _numbers(path, part["offset"].split(), _line_of(text, part.end("offset")))
            lines.append(f"{'JOINT' if depth else 'ROOT'} {part['name']}" if part["name"] else "End Site")
            lines += ["{", f"OFFSET {' '.join(map(str, offset))}"]
            moves = [name for name in names if not name.lower().endswith("scale")]
            lines += [f"CHANNELS {len(moves)} {' '.join(moves)}"] if part["name"] else []
            has_named_ends |= bool((part["label"] or "").strip())
        else:
            lines.append("}")
        place, depth, channels = part.end(), depth + (1 if part["joint"] else -1), channels + names
    if depth or not channels:
        raise SurefootError(f"'{path}' has a HIERARCHY that is empty or never closed. Export it again.", Code.BAD_FILE)
    return lines, channels, ["the names of its End Sites"] * has_named_ends


def _line_of(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1


def _numbers(path: Path, words: list[str] | tuple[str, ...], line: int) -> list[float]:
    numbers = []
    for word in words:
        try:
            numbers.append(float(word))
        except ValueError:
            numbers.append(math.nan)
        if not abs(numbers[-1]) < 1e30:
            raise SurefootError(
                f"'{path}' has '{word[:20]}' on line {line}. Make it a number, with a decimal point.", Code.BAD_FILE
            )
    return numbers
