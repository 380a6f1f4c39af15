"""The predictors, their measures and the schedules for K. Sections and equations are those of Vovk (2004).

Each kind of predictor is a module with a `Predictor`, listed in `registry`. Importing one loads no compiler.
"""
