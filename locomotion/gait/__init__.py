"""Makes a walk: its timing, footsteps, feet and body. `plan.py` puts them together."""
