"""Where examples come from: synthetic distributions, public data sets and the user's own tables.

Start at `sources.py`, which has the small values that an experiment names. `loading.py` turns a finite source
into the `Dataset` of `dataset.py`, and `tables` reads the user's files and arrays. `new_rows` reads further
rows, which have no label, in the same way as the known ones.
"""
