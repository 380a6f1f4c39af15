"""The Live tab: the TCM at work."""

from tcmviz.analysis.teacher_bias import teacher_bias
from tcmviz.engine.explain import is_small_bag
from tcmviz.gui.panels.cumulative import CumulativePanel
from tcmviz.gui.panels.examples.panel import ExamplesPanel, is_scatter
from tcmviz.gui.panels.pins import PinnedPanel
from tcmviz.gui.panels.ribbon import RibbonPanel
from tcmviz.gui.panels.success import SuccessPanel
from tcmviz.gui.panels.teacher.bias import BagLabelsPanel, BagStrangenessPanel, SeenErrorsPanel
from tcmviz.gui.panels.teacher.feedback import ConditionPanel, LabelsKnownPanel
from tcmviz.gui.panels.teacher.recorded import BlindnessPanel, LagsPanel
from tcmviz.gui.panels.trial import TrialPanel
from tcmviz.gui.panels.why import (
    CandidatesPanel,
    ChangesPanel,
    DivisionPanel,
    RankPanel,
    ScorePanel,
    SubjectPanel,
)
from tcmviz.gui.tabs.layout import Page, Place, Tab
from tcmviz.teachers.teacher import OwnTeacher, how_it_looks, is_recorded
from tcmviz.workbench.view import View

_TOP, _MIDDLE, _BOTTOM = (0, 0.35), (0.35, 0.59), (0.59, 1)
_ON_A_LINE = (
    Place(ExamplesPanel, (0, 0.63), _TOP),
    Place(TrialPanel, (0.63, 1), _TOP),
    Place(RibbonPanel, down=_MIDDLE),
)
# A scatter needs height, so it takes the left of both upper rows.
_IN_THE_PLANE = (
    Place(ExamplesPanel, (0, 0.46), (0, 0.59)),
    Place(TrialPanel, (0.46, 1), _TOP),
    Place(RibbonPanel, (0.46, 1), _MIDDLE),
)


def _curves(split: float, down: tuple[float, float] = _BOTTOM) -> tuple[Place, Place]:
    return Place(CumulativePanel, (0, split), down), Place(SuccessPanel, (split, 1), down)


def _overview(view: View) -> tuple[Place, ...]:
    upper = _IN_THE_PLANE if is_scatter(view) else _ON_A_LINE
    return (*upper, *_curves(0.66 if view.display.several_levels else 0.52))


_STEPS = (0.41, 0.84)
_DIVISION = Place(DivisionPanel, down=(_STEPS[1], 1))
_WHY = (
    Place(SubjectPanel, (0, 0.63), (0, _STEPS[0])),
    Place(CandidatesPanel, (0.63, 1), (0, _STEPS[0])),
    Place(ScorePanel, (0, 0.31), _STEPS),
    Place(ChangesPanel, (0.31, 0.63), _STEPS),
    Place(RankPanel, (0.63, 1), _STEPS),
    _DIVISION,
)
_WHY_IN_THE_PLANE = (
    Place(SubjectPanel, (0, 0.34), (0, _STEPS[1])),
    Place(CandidatesPanel, (0.34, 0.69), (0, _STEPS[0])),
    Place(ScorePanel, (0.69, 1), (0, _STEPS[0])),
    Place(ChangesPanel, (0.34, 0.65), _STEPS),
    Place(RankPanel, (0.65, 1), _STEPS),
    _DIVISION,
)

_WHY_IN_FULL = (
    Place(SubjectPanel, (0, 0.46), (0, _STEPS[1])),
    Place(CandidatesPanel, (0.46, 1), (0, 0.33)),
    Place(RankPanel, (0.46, 1), (0.33, _STEPS[1])),
    _DIVISION,
)


_ROWS_UNDER_A_LINE = 9
_WHY_IN_FULL_ON_A_LINE = (*_WHY[:2], Place(RankPanel, down=_STEPS), _DIVISION)


def _why(view: View) -> tuple[Place, ...] | None:
    if view.trial and is_small_bag(view.trace, view.trial):
        needs_height = (
            is_scatter(view) or view.trace.timetable.remembered[view.trial - 1] > _ROWS_UNDER_A_LINE
        )
        return _WHY_IN_FULL if needs_height else _WHY_IN_FULL_ON_A_LINE
    return _WHY_IN_THE_PLANE if is_scatter(view) else None


_THIRDS = ((0, 0.32), (0.32, 0.66), (0.66, 1))
_BIAS = (BagLabelsPanel, BagStrangenessPanel, SeenErrorsPanel)
_TEACHER_WHO_LOOKS = (
    *(Place(panel, across, (0, 0.4)) for panel, across in zip(_BIAS, _THIRDS, strict=True)),
    Place(RibbonPanel, down=(0.4, 0.64)),
    Place(LabelsKnownPanel, (0, 0.48), (0.64, 1)),
    Place(CumulativePanel, (0.48, 1), (0.64, 1)),
)
_TEACHER_IN_A_LOG = (
    *(
        Place(panel, across, (0, 0.53))
        for panel, across in zip((LagsPanel, LabelsKnownPanel, BlindnessPanel), _THIRDS, strict=True)
    ),
    *(Place(panel, across, (0.53, 1)) for panel, across in zip(_BIAS, _THIRDS, strict=True)),
)


def _teacher(view: View) -> tuple[Place, ...] | None:
    teacher = view.experiment.teacher
    if is_recorded(teacher):
        return _TEACHER_IN_A_LOG
    if how_it_looks(teacher):
        return _TEACHER_WHO_LOOKS
    if isinstance(teacher, OwnTeacher) and teacher_bias(view.trace).how:
        return _TEACHER_IN_A_LOG
    return None


TAB = Tab(
    [
        Page("overview", "Overview", (*_ON_A_LINE, *_curves(0.52)), _overview),
        Page("why", "Why this region?", _WHY, _why),
        Page(
            "teacher",
            "Teacher",
            (
                Place(LabelsKnownPanel, (0, 0.5), _TOP),
                Place(ConditionPanel, (0.5, 1), _TOP),
                Place(RibbonPanel, down=_MIDDLE),
                *_curves(0.52),
            ),
            _teacher,
            also=(*_BIAS, LagsPanel, BlindnessPanel),
        ),
        Page("pins", "Pinned runs", (*_curves(0.52, (0, 0.63)), Place(PinnedPanel, down=(0.63, 1)))),
    ]
)
