"""The state of the window, and the background work behind it, without Qt.

Start with `bench.Workbench`. Controls change it, its `tick` collects what `worker` threads have finished, and
its `view` gives the panels all that they need for one frame. `runner` keeps the run on screen in step with
the controls, `playback` moves the playhead, and `document` ties the experiment to its file and to undo.

The other modules each serve one part of the window: `following` the shading and the Why page, `audit`,
`cures`, `many_runs` and `listing` the Calibration tab, `tuning` the Tuning tab, `drawing` the Theory tab's
editor, and `lesson_player` the lessons. `settings` remembers things between launches, and `warming` compiles
the kernels after an install.
"""
