"""The jobs word their remedies for the sidebar. This adds what can be done about them on the command line."""

_ADVICE = {
    "Found no legs": "If it is lying down, give --up or --stance",
    "Which way it faces is a guess": "If it is lying down, give --up",
    "does not face along the ground": "If it is lying down, give --up",
    "has no bone '": "`inspect --json` lists the bones",
    "has no enabled hold": "Holds are saved in a .blend; for a chain, give --reach in place of --holds",
    "lies nowhere under": "If their sizes differ, give --scale",
    "It may be made for about": "If so, give --fps",
}


def with_advice(message: str) -> str:
    advice = next((advice for words, advice in _ADVICE.items() if words in message), None)
    if advice is None:
        return message
    return f"{message} {advice}." if message.endswith(".") else f"{message}. {advice}"
