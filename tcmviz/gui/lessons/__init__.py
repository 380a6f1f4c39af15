"""Lessons in the window.

Start with `controller`, which opens a lesson and turns its slides. `card` shows a slide's words in the
sidebar. `authoring` and its `step_dialog` change a lesson's steps, and `handouts` saves it as a web page.
"""
