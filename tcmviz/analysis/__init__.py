"""Numbers that are read off a finished or growing trace, at a level δ and a playhead.

Start with `counts`, which every frame uses. `band` says how far the counts may stray, `calibration` tests the
guarantee, `listing` and `groups` pick out trials, `placement` says where objects are drawn, and `summary` is
what `tcmviz run` prints.
"""
