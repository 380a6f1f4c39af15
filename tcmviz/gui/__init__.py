"""The window. No other package imports Qt.

Start with `app`, which assembles a `window.Window` around a workbench. On each frame the `bridge` hands the
workbench's view to `panel_area`, which draws the `panels` that `tabs` places on the page. Panels draw through
`plotting`. The sidebar is in `controls`.

PySide6 must be imported before pyqtgraph, which would otherwise prefer another binding.
"""
