"""Lessons in the window.

Start with `controller`, which opens a lesson and turns its slides. `card` shows a slide's words in the
sidebar. `authoring` has the commands that add a step and save a handout, and `drawing` makes the handout's
pictures.
"""
