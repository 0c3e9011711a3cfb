"""Learns gaits from clips: the shipped curves from many (`fitting.py`), and a style from one (`styles.py`)."""
