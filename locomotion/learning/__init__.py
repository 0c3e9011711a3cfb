"""Learns a gait's curves from clips: `cycles.py` cuts them, `channels.py` measures each, and `fitting.py` averages."""
