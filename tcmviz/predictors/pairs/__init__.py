"""The measures that compare every pair of objects: the ratio (Vovk 2004, §3.2) and the Euclidean vote.

A *query* is one object compared with the bag, whose members each have a *slot*. `bounds` bounds its distances
from below, in single precision, and `bounds_cache` may keep those for the next run. `search` shortlists the
members that they cannot rule out. With few features, `tree` makes the shortlist instead. A kernel then uses
exact distances alone, so no bound affects a p-value.
"""
