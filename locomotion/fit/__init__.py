"""Changes a motion so that its feet keep their contacts on the ground."""
