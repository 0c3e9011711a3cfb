"""Puts a planned walk on a skeleton, part by part. `posing.py` gives the order."""
