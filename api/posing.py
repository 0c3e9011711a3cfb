"""Posing jobs."""

__all__: list[str] = []
