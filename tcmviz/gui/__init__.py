"""The window. No other package imports Qt.

Start with `app`, which assembles a `window.Window` around a workbench. On each frame the `bridge` hands the
workbench's view to `panel_area`, which draws the `panels` that `tabs` places on the page. Panels draw through
`plotting`. The sidebar is in `controls`. The menus are in `files`, `export` and `lessons`, which ask for a
file through `pickers` and do slow work through `background`.

PySide6 must be imported before pyqtgraph, which would otherwise prefer another binding.
"""
