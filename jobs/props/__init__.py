"""Picking up a prop, carrying it and putting it down."""
