"""The universal TCM of Vovk (2004), §3.3: a vote among the K nearest neighbours on the line.

On a line, an example's neighbours lie next to it in sorted order. So nothing need be stored for a member, and
a new object changes the scores of at most 2K of them. This is the algorithm of §5.1, except that a run knows
its objects in advance, and sorts them once in place of keeping a search tree.

Start with `LineVote` in `measure.py`, and then read `learner.py` and `scoring.py`. `open_ended.py` uses the
same scoring for a stream of unknown length.

Words
-----
member
    An example in the bag.
key
    The place of an object on the line. Examples are sorted by key, and then by σ.
slot
    A position in a sorted `Line`.
blank
    An unlabelled entry at infinity. Blanks pad both ends of a line, so that no loop has to test for an end.
window
    The K + 1 consecutive slots that hold an example and its K nearest neighbours.
segment
    Some consecutive slots, whose votes are counted together.
vicinity
    A short line of 2K + 3 slots: the new object, with K + 1 members or blanks on each side.
affected
    The members that have the new object in their windows. No other member's score can change.
epoch
    The bag sizes that share one value of K.

One trial
---------
1. `LineLearner.advance` calls the kernel `_take_steps`. If K has changed, `_start_epoch` scores all the
   members again, and puts their scores in the histogram.
2. `_meet_example` copies the members around the new object into the vicinity.
3. `meet` finds the affected members, and `count_votes` counts the votes in their windows.
4. `fill_p_values` scores the new object under each label, ranks that score in the histogram, and corrects the
   rank for the affected members.
5. If the label is known, `learn` moves the affected scores in the histogram, and `_mark_present` makes the
   example a member. A label that comes late goes through steps 1 to 4 again first.

While K is at least the bag size there is no vote, and `fill_even_p_values` gives the p-values instead.
"""
