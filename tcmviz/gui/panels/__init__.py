"""The panels, each of which draws one picture from the workbench's view.

Start with `panel.Panel`, and then `teacher`, which holds two of the simplest. The modules here belong to the
Live tab, apart from `shared_axes` and `pins`, which serve all tabs. The other tabs have a package each.
"""
