"""The jobs word their remedies for the sidebar. This adds what can be done about them on the command line."""

from ..errors import Code

_ADVICE = {
    Code.NO_LEGS: "If it is lying down, give --up or --stance",
    Code.FACING_GUESSED: "If it is lying down, give --up",
    Code.NOT_UPRIGHT: "If it is lying down, give --up",
    Code.NO_SUCH_BONE: "`inspect --json` lists the bones",
    Code.NO_HOLD: "Holds are saved in a .blend; for a chain, give --reach in place of --holds",
    Code.GROUND_ELSEWHERE: "If their sizes differ, give --scale",
    Code.FRAME_RATE: "If so, give --fps",
}


def with_advice(message: str, code: Code) -> str:
    advice = _ADVICE.get(code)
    if advice is None:
        return message
    return f"{message} {advice}." if message.endswith(".") else f"{message}. {advice}"
