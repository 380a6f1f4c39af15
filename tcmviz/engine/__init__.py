"""Runs an experiment. Start with `online`, which is the papers' protocol and the only loop over trials.

`stream` puts the examples in order, `online` plays them, and `trace` is the record that results. `regions`
turns p-values into regions, at δ or at the level of `adaptive`, and `explain` rebuilds the arithmetic behind
one p-value. `jumper` is the martingale that can restart a run, and `cost` guesses how long a run takes.
`predictions` and `novelty` deal with new objects after a run.
"""
