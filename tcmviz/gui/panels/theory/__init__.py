"""The Theory tab, which is a live version of Figure 4 in Vovk (2004).

Start with `predictability.py`, which draws P(y | x) and lets the user redraw it. `area.py` then shows how the
distribution of that predictability decides S(δ) and C(δ).
"""
