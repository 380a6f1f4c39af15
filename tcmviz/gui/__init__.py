"""The window. No other package imports Qt."""

import os

# pyqtgraph would otherwise prefer PyQt6 where both are installed.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
