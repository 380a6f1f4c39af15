"""The `tcmviz` command.

Start with `main`, which picks a command and reports its errors. `arguments` has the options that commands
share, and `terminal` their progress bars and tables. Every other module is one command.
"""
