"""Numbers that are read off a finished or growing trace, at a level δ and a playhead.

Start with `counts`, which every frame uses. `band` says how far the counts may stray. `calibration` tests the
guarantee, `claims` a model's own probabilities, and `teacher_bias` the teacher, by the tests in `blindness`.
`listing` and `groups` pick out trials, and `placement` says where objects are drawn. `summary` and
`predictions` are what `tcmviz run` and `tcmviz predict` print.
"""
