"""Test whether errors come as the guarantee promises, and break them down by label, group and size.

Start with `stats`, which prepares a run for every such question. `checks` places the bets of `evidence` on
the p-values of `feedback`, and `verdict` puts their results in words. `fan` compares many seeds.
"""
