"""Scores from a model's probabilities. They are *fixed*: no other example in the bag can change them.

A p-value is therefore just the rank of one score in a sorted list. Start with `FixedScores` in `measure.py`,
which does that ranking. `models.py` supplies the probabilities, and `scores.py` turns them into scores.
"""
