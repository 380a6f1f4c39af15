"""The flat names by which the command line, Python and lesson files all describe an experiment."""
