"""Marks: from a tournament's results and a teacher's scale, to a course system's gradebook."""
