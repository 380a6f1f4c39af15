"""Scores from a model's probabilities. They are fixed: no other example of the bag can change them."""
