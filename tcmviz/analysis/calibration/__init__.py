"""Test whether errors come as the guarantee promises, and break them down by label, group and size.

Start with `stats`, which prepares a run for every such question. `checks` bets against the p-values of
`feedback`. `verdict` puts that in words, with what `neglect`, `model` and `file_order` find. `suggestions`
tries cures, and `run_checks` makes the further runs for a command. `fan` compares many seeds.
"""
