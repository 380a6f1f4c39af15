"""Traces and studies as Python users get them: with data frames, figures and a display for notebooks.

The engine and the sweep package know nothing of pandas or the window. `results.py` subclasses their results
to add those abilities, and the public functions return the subclasses. Start there. `inline.py` writes the
HTML that a notebook shows for a cell's value.
"""
