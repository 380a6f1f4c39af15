"""Files coming into the window, and experiments being saved from it.

Start with `controller`, which opens and saves, and `menu`, which calls it. `importing` previews a table,
`locating` finds one that has moved, and `watching` notices a changed file. `autosave` keeps work unasked.
"""
