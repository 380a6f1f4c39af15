"""The Theory tab: a live version of Figure 4 in Vovk (2004), and pictures of how the methods work.

For Figure 4, start with `predictability.py`, which draws P(y | x) and lets the user redraw it. `area.py` then
shows how the distribution of that predictability decides S(δ) and C(δ).

Each of the other pages suits only some experiments, and builds on `method.py`. `orders.py` shows why the
guarantee holds, `split.py` how split conformal works, `speed.py` why a trial of the vote is quick, and
`fold.py` how a plane becomes a line.
"""
