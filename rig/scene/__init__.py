"""Reads the scene: skeletons, motion, skins, curves and ground."""
