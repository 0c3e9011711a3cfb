"""What a result remembers of itself, so that it can be edited, baked again and replaced."""
