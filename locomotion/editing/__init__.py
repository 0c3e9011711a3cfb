"""Joins a bake with the animator's own work: edits that are carried over, and acting that a shot blends with."""
