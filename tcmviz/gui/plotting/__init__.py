"""The plot that every panel draws on. It is told afresh on each frame what to show.

Start with `plot.Plot`, the drawing vocabulary. It extends `gestures.InteractiveSurface`, which handles the
mouse, and that extends `surface.Surface`, which lays out the axes and paints. These words recur:

- A mark is anything drawn at given values: a curve, a band, boxes, points, a picture or a fixed text.
- A `Label` is a text that finds its own free place beside a mark. It has nothing to do with class labels.
- A series is a name by which the user hides marks.
- A `Frame` maps a plot's values to pixels. On its own, "frame" also means one refresh of the window.
- A read-out is the box of values beside the pointer.
"""
