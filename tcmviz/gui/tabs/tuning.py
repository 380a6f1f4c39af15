"""The Tuning tab: values of K, predictors and teachers, compared over many seeds."""

from tcmviz.experiment import Experiment
from tcmviz.gui.panels.tuning.banner import TuningBanner
from tcmviz.gui.panels.tuning.by_setting import CriterionPanel, DifferencesPanel, ErrorRatePanel
from tcmviz.gui.panels.tuning.gap import GapPanel
from tcmviz.gui.panels.tuning.heat_maps import (
    DeltaMapPanel,
    LandscapePanel,
    TeacherCostPanel,
    TeacherErrorsPanel,
    TrialMapPanel,
)
from tcmviz.gui.panels.tuning.predictors import LearningCurvesPanel, PredictorsPanel
from tcmviz.gui.panels.tuning.schedule import ConditionsPanel, LongRunPanel, SchedulePanel
from tcmviz.gui.tabs.layout import Page, Place, Tab

_LEFT, _RIGHT = (0, 0.56), (0.56, 1)
_UPPER, _LOWER = (0, 0.5), (0.5, 1)


def _may_have_k(experiment: Experiment) -> bool:
    """On other data these pages offer the vote, but on a model's outputs that is seldom wanted."""
    return bool(experiment.predictor.k_symbol) or not experiment.source.facts.model_outputs


TAB = Tab(
    [
        Page(
            "sweep",
            "Sweep",
            (
                Place(CriterionPanel, _LEFT),
                Place(ErrorRatePanel, _RIGHT, _UPPER),
                Place(DifferencesPanel, _RIGHT, _LOWER),
            ),
            applies=_may_have_k,
        ),
        Page(
            "maps",
            "Maps",
            (
                Place(TrialMapPanel, _LEFT, _UPPER),
                Place(DeltaMapPanel, _LEFT, _LOWER),
                Place(GapPanel, _RIGHT),
            ),
            applies=_may_have_k,
        ),
        Page("landscape", "Landscape", (Place(LandscapePanel),), applies=_may_have_k),
        Page(
            "predictors",
            "Predictors",
            (Place(PredictorsPanel, (0, 0.68)), Place(LearningCurvesPanel, (0.68, 1))),
        ),
        Page(
            "teachers", "Teachers", (Place(TeacherCostPanel, (0, 0.5)), Place(TeacherErrorsPanel, (0.5, 1)))
        ),
        Page(
            "schedule",
            "Schedule Kₙ",
            (
                Place(SchedulePanel, _LEFT),
                Place(ConditionsPanel, _RIGHT, _UPPER),
                Place(LongRunPanel, _RIGHT, _LOWER),
            ),
            has_banner=False,
            applies=_may_have_k,
        ),
    ],
    TuningBanner,
)
