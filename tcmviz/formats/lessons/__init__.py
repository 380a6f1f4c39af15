"""Lessons: files of steps, each of which sets the window and says a few sentences."""
