"""Example scenes, built in code."""
