"""Lessons: TOML files of steps, each of which sets up the window and says a few sentences.

`format` declares the file, and is the place to start. `reading` turns its steps into slides, and `faults`
says where it is wrong. `writing` changes its steps, with the `keys` that describe a view. `course` groups the
built-in lessons into lectures. docs/teaching.md explains lessons to their authors.
"""
