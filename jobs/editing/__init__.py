"""Going on from a walk or plant: its edits, its shots, its preview, and the results that it leaves behind."""
