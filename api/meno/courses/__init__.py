"""Courses: their members, materials and assignments, and the view of the class."""
