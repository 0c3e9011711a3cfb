"""The ground that feet go on: still or moving, seen from above or from any side."""
