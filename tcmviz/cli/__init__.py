"""The `tcmviz` command.

Start with `main`, which picks a command and reports its errors. `window`, `run`, `predict`, `sweep`, `figure`
and `handout` are the commands. `arguments` has the options that they share, and `terminal` their progress
bars and tables.
"""
