"""Results for use outside tcmviz.

`kinds` lists the kinds of file, and is the place to start. `tables` writes CSV, `gif` writes animations, and
`recipes` gives the command or script that repeats a run. Pictures need Qt, so they are drawn in `gui.export`.
"""
