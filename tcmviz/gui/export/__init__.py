"""Pictures, animations and curves, from the window or from panels that are never shown.

Start with `page.ExportPage`, which paints a page or a panel without its controls. `writing` saves that in
each format. `menu` offers it in the window, and `offscreen` makes one with no window. `figures` turns its
panels into parts of a web page, for `handout` and `report`.
"""
