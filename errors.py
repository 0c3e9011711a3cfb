"""Refusals and warnings. Each has a message for people, and a code for programs."""

from __future__ import annotations

from enum import StrEnum, auto


class Code(StrEnum):
    """The kind of a refusal or warning. A message may be reworded; its code, the name in lower case, stays."""

    OTHER = auto()

    # What was asked for
    BAD_OPTION = auto()
    BAD_RANGE = auto()
    TOO_LARGE = auto()
    NOT_FOUND = auto()
    AMBIGUOUS = auto()
    NOTHING_SELECTED = auto()
    NOTHING_TO_DO = auto()

    # The armature and its scene
    NOT_AN_ARMATURE = auto()
    WRONG_MODE = auto()
    LINKED = auto()
    DELETED = auto()
    NEWER_FORMAT = auto()
    TIME_STRETCHED = auto()
    BAD_TRANSFORM = auto()
    NO_SUCH_BONE = auto()
    OVERRULED = auto()
    DEPENDENCY_LOOP = auto()

    # Chains, pins and holds
    BAD_CHAIN = auto()
    BAD_LIMIT = auto()
    BAD_OBSTACLE = auto()
    NO_TWIN = auto()
    NO_HOLD = auto()
    OUT_OF_REACH = auto()
    INSIDE_OBSTACLE = auto()
    POSE_JUMPS = auto()
    OPEN_LOOP = auto()

    # Actions and keys
    NO_CLIP = auto()
    NLA_BLOCKS = auto()
    CURVE_BLOCKS = auto()
    ACTION_COPIED = auto()
    EDITS_KEPT = auto()
    EDITS_LOST = auto()
    SHOTS_APART = auto()
    START_MOVED = auto()
    CYCLES_UNROLLED = auto()

    # Creatures, ground and routes
    NO_LEGS = auto()
    NOT_UPRIGHT = auto()
    BAD_CREATURE = auto()
    FACING_GUESSED = auto()
    ANATOMY_GUESSED = auto()
    STANCE_GUESSED = auto()
    UNLIKE_BODIES = auto()
    NO_GAIT = auto()
    BAD_CONTACT = auto()
    NO_CONTACTS = auto()
    BAD_ROUTE = auto()
    ROUTE_ENDS = auto()
    TRAVEL_ADDED = auto()
    ROOT_ADDED = auto()
    SINKS = auto()
    FLOATS = auto()
    SKATES = auto()
    FRAME_RATE = auto()
    FOOTPRINTS_RESET = auto()
    BAD_GROUND = auto()
    GROUND_MOVES = auto()
    GROUND_ELSEWHERE = auto()
    GROUND_MISSING = auto()
    GROUND_STEEP = auto()
    WAY_BARRED = auto()

    # Files and the command line
    BAD_FILE = auto()
    UP_UNKNOWN = auto()
    FILE_ADJUSTED = auto()
    DRIVERS_OFF = auto()
    DATA_LOST = auto()
    OPTION_IGNORED = auto()
    WOULD_OVERWRITE = auto()
    CANNOT_WRITE = auto()
    CRASHED = auto()
    TIMED_OUT = auto()
    INTERRUPTED = auto()


class SurefootError(Exception):
    """A refusal. The message names the object or bone and the remedy, and nothing was changed."""

    def __init__(self, message: str = "", code: Code = Code.OTHER) -> None:
        super().__init__(message)
        self.code = code

    def as_warning(self) -> Notice:
        return Notice(str(self).rstrip("."), self.code)


class Notice(str):
    """A warning: its message, as a string that also has a `code`."""

    code: Code

    def __new__(cls, message: str, code: Code = Code.OTHER) -> Notice:
        notice = super().__new__(cls, message)
        notice.code = code
        return notice
