"""Options are the flat names by which the command line, Python and lesson files describe an experiment.

Start with `table`, which lists them. `values` reads them from a command's words or from Python, `building`
makes an experiment from them, and `recovering` goes back from an experiment to its options. `objects` takes
what only Python can give, such as arrays.
"""
