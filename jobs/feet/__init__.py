"""The jobs that put a creature's feet on the ground."""
