"""Writes poses and keys, all or nothing."""
