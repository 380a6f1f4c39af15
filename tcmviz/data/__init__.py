"""Where examples come from: synthetic distributions, public data sets and the user's own tables.

Start at `sources.py`, which has the small values that an experiment names. `loading.py` turns a finite source
into the `Dataset` of `dataset.py`, and `tables` reads the user's files and arrays. `new_rows` reads
unlabelled rows in the same way. `groups` sorts rows by a column, and `shifts` changes the data during a run.
"""
