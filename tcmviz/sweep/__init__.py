"""Studies that compare values of K, whole predictors or teachers on the same seeds.

One run is too noisy to choose by, so a study repeats every choice on many seeds and compares them seed by
seed. Start with `study.sweep`, which goes through these steps:

1. `plan.py` lists the *settings*, which are the experiments to compare. Together they are the *plan*.
2. `seeds.py` runs one job for each seed, in parallel.
3. A job gets each setting's p-values from `runs.py`, and `counting.py` scores them by the `criteria.py`.
4. `results.py` gathers the scores into a *study*. A study at one δ, with its settings ranked by
   `statistics.py`, is a *result*.
5. `advice.py` puts a result in words, and `tables.py` lays it out for the terminal, JSON and CSV.

Before a costly study, the window shows early answers from `provisional.py`.
"""
