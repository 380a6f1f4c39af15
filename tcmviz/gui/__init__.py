"""The window. No other package imports Qt. PySide6 is imported first, which makes pyqtgraph use it."""
