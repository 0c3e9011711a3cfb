"""Where a walk goes and when: its route, what lies along it, and its timetable."""
