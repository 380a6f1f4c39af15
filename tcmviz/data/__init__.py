"""Where examples come from: synthetic distributions, public data sets and tables."""
