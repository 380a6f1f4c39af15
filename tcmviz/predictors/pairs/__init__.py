"""The measures that compare every pair of objects: the distance ratio and the Euclidean vote.

Each new object meets the bag in three stages. `screen` bounds all its distances from below, in single
precision, and `archive` may keep those bounds for the next run. `search` shortlists the members that they
cannot rule out. A measure's kernel then works with exact distances alone, so the bounds affect the time taken
and never a p-value.
"""
