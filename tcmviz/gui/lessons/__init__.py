"""Lessons in the window.

Start with `controller`, which opens a lesson and turns its slides. `card` shows a slide's words in the
sidebar. `authoring` has the commands that change a lesson's steps, and `handouts` saves it as a web page.
"""
