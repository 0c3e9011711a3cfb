"""When and where the feet of a clip stand still."""
