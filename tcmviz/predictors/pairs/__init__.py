"""The measures that compare every pair of objects: the ratio (Vovk 2004, §3.2) and the Euclidean vote.

Both need the nearest neighbours of a new object, and the members that would gain it as a neighbour. Exact
distances to all members would be slow, so cheap lower bounds rule out most of them first. Scores are made
from exact distances alone, so the bounds change the speed and never a p-value.

Start with `ratio.py` or `vote.py`, which hold the two measures, and then read `learner.py`.

Words
-----
member
    An example in the bag.
slot
    A member's index in the arrays that describe the members.
shelf
    A run of slots. The ratio has a shelf for each label, and the vote has one shelf in all.
query
    One new object meeting the bag, to be predicted, to join it, or both.
square
    A squared Euclidean distance.
bound, slack
    A number that is never above a (scaled) square, and how far below the square it may lie.
reach
    How far away a member's last neighbour is. An object beyond that cannot change the member's score.
cutoff
    A number that is at least the square to the new object's k-th nearest member on a shelf.
shortlist
    The members whose bounds are within their shelf's cutoff or their own reach. No other member matters.

One trial
---------
1. `PairsLearner.advance` makes a block of steps into `Queries`, and `seat` gives a slot to each example that
   will join. `multiply_shelves` works out the block's bounds, unless a cache, a tree or a sieve will
   supply them.
2. The measure's `GrowingBag` calls `ratio_kernel.receive` or `vote_kernel.receive`, which does the rest for
   each query in turn.
3. `shortlist_for` makes the shortlist: by `make_shortlist` from the bounds, `search_tree` or `search_sieve`.
4. `fill_squares` takes the exact distances, which give the new object's neighbours and its score
   under each label. That score is ranked among the members' present scores.
5. `rerank` corrects the ranks for the members whose scores the new object would change, and `record` turns
   them into p-values.
6. If the label is known, the example joins the bag: see `_join` in `ratio_kernel`, and `_join_vote` and
   `_join_lists` in `vote_kernel`. A label that comes late makes a second query.
"""
