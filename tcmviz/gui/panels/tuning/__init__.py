"""The Tuning tab, which draws the studies of `tcmviz.sweep`. Its state is in `workbench/tuning.py`.

Start with `study_panel.py`, the base of every panel that draws a study. `banner.py` has the controls and the
advice above them. The Sweep page is in `by_setting.py`, the Predictors page in `predictors.py`, the Maps,
Landscape and Teachers pages in `heat_maps.py` and `gap.py`, and the Schedule page in `schedule.py`.
"""
