"""The ground objects of a scene, read only where and when rays go."""
