"""Reads chains, pins and obstacles into the inputs of `skeleton/ik`."""
