"""The predictors and their strangeness measures. Sections and equations are those of Vovk (2004).

Start with `base`, whose `Predictor` is a small value that holds the user's settings, and `measure`, whose
`Measure` does the arithmetic. The kinds of predictor are in `neighbours`, `probabilistic` and `own`, and
`registry` lists those that can be chosen by name. Importing them does not load the compiler.

The compiled measures are in three packages: `line` for the vote with one feature, `pairs` for neighbours in
several dimensions, and `fixed` for scores that do not depend on the bag.
"""
