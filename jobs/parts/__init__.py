"""The parts that several jobs share, or that would make one too long to read."""
