"""What shows in the viewport: limits, pins, targets, footprints and the preview of a drive."""
