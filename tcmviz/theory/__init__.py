"""What the papers prove about an experiment, as opposed to what one run of it shows.

Start with `success.py`, which has the success curves S and C of Vovk (2004), §4: the best that any
well-calibrated predictor can do. `estimate.py` finds those curves for an experiment's data, with the help of
`classifiers.py` and `forest.py` when the distribution is unknown. `promises.py` says which guarantees hold
for an experiment, and `growth.py` sets a schedule for K against the paper's conditions on it.
"""
