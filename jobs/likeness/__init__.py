"""Moving like a clip: retargeting it, and learning a walk's style from it."""
