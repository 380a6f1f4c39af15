"""The panels, each of which draws one picture from the workbench's view.

Start with `panel.Panel`, and then `teacher/feedback.py`. `shared_axes` and `pins` serve all tabs. The other
modules here, with `examples` and `teacher`, belong to the Live tab. `model` is a page of the Calibration tab,
and each remaining package is a tab.
"""
