"""The Calibration tab: whether errors come at the promised rate."""

from tcmviz.analysis.claims import has_claims
from tcmviz.gui.panels.calibration.adaptive import AdaptiveBoundPanel, LevelPanel
from tcmviz.gui.panels.calibration.errors import (
    CalibrationCurvePanel,
    CalibrationZoomPanel,
    ExcessErrorsPanel,
    MovingWindowPanel,
)
from tcmviz.gui.panels.calibration.groups import ErrorsByGroupPanel, SizeByGroupPanel, UncertainByGroupPanel
from tcmviz.gui.panels.calibration.labels import ErrorsByLabelPanel, ErrorsByPartPanel, UncertainByLabelPanel
from tcmviz.gui.panels.calibration.many_runs import ManyRunsPanel
from tcmviz.gui.panels.calibration.p_values import HistogramPanel, IndependencePanel, MartingalePanel
from tcmviz.gui.panels.calibration.regions import ForcedChoicePanel, RegionSharesPanel, RegionTablePanel
from tcmviz.gui.panels.calibration.sizes import ErrorsBySizePanel, RegionSizesPanel
from tcmviz.gui.panels.calibration.trials import TrialsPanel
from tcmviz.gui.panels.calibration.verdict import VerdictBanner
from tcmviz.gui.panels.model.mistakes import MistakesPanel
from tcmviz.gui.panels.model.reliability import ConfidencePanel, ModelFiguresPanel, ReliabilityPanel
from tcmviz.gui.panels.model.sets import NaiveCountsPanel, NaiveErrorsPanel, NaiveSizesPanel
from tcmviz.gui.tabs.layout import Page, Place, Tab
from tcmviz.text.abbreviation import MANY_LABELS
from tcmviz.workbench.view import View

_LEFT = _TOP = (0, 0.5)
_RIGHT = _BOTTOM = (0.5, 1)


def _labels_and_parts(view: View) -> tuple[Place, ...] | None:
    """Give the full height of the page to a list of many labels, and to a plane."""
    if len(view.trace.label_names) > MANY_LABELS:
        return (
            Place(ErrorsByLabelPanel, (0, 0.36)),
            Place(UncertainByLabelPanel, (0.36, 0.68)),
            Place(ErrorsByPartPanel, (0.68, 1)),
        )
    if len(view.trace.stream.feature_names) == 1:
        return None
    return (
        Place(ErrorsByLabelPanel, _LEFT, (0, 0.48)),
        Place(UncertainByLabelPanel, _LEFT, (0.48, 1)),
        Place(ErrorsByPartPanel, _RIGHT),
    )


TAB = Tab(
    [
        Page(
            "errors",
            "Errors",
            (
                Place(CalibrationCurvePanel, (0, 0.4), _TOP),
                Place(CalibrationZoomPanel, (0, 0.4), _BOTTOM),
                Place(ExcessErrorsPanel, (0.4, 1), _TOP),
                Place(MovingWindowPanel, (0.4, 1), _BOTTOM),
            ),
        ),
        Page(
            "model",
            "Model",
            (
                Place(ReliabilityPanel, (0, 0.37), (0, 0.69)),
                Place(ConfidencePanel, (0, 0.37), (0.69, 1)),
                Place(NaiveErrorsPanel, (0.37, 0.7), _TOP),
                Place(NaiveSizesPanel, (0.37, 0.7), _BOTTOM),
                Place(ModelFiguresPanel, (0.7, 1), _TOP),
                Place(NaiveCountsPanel, (0.7, 1), _BOTTOM),
            ),
            applies=has_claims,
        ),
        # A link on the Model page leads here, so the page has a button only while it is on show.
        Page("mistakes", "Mistakes", (Place(MistakesPanel),), has_banner=False, applies=lambda _: False),
        Page(
            "adaptive",
            "Adaptive level",
            (
                Place(LevelPanel, down=_TOP),
                Place(AdaptiveBoundPanel, _LEFT, _BOTTOM),
                Place(MovingWindowPanel, _RIGHT, _BOTTOM),
            ),
            applies=lambda experiment: experiment.adapt,
        ),
        Page(
            "p-values",
            "P-values",
            (
                Place(HistogramPanel, _LEFT, _TOP),
                Place(IndependencePanel, _RIGHT, _TOP),
                Place(MartingalePanel, down=_BOTTOM),
            ),
        ),
        Page(
            "labels",
            "Labels",
            (
                Place(ErrorsByLabelPanel, _LEFT, (0, 0.56)),
                Place(UncertainByLabelPanel, _RIGHT, (0, 0.56)),
                Place(ErrorsByPartPanel, down=(0.56, 1)),
            ),
            _labels_and_parts,
        ),
        Page(
            "groups",
            "Groups",
            (
                Place(ErrorsByGroupPanel, (0, 0.44)),
                Place(UncertainByGroupPanel, (0.44, 0.72)),
                Place(SizeByGroupPanel, (0.72, 1)),
            ),
        ),
        Page(
            "regions",
            "Regions",
            (
                Place(RegionSharesPanel, (0, 0.42), _TOP),
                Place(ForcedChoicePanel, (0, 0.42), _BOTTOM),
                Place(RegionTablePanel, (0.42, 1)),
            ),
        ),
        Page("sizes", "Sizes", (Place(RegionSizesPanel, _LEFT), Place(ErrorsBySizePanel, _RIGHT))),
        Page("many-runs", "Many runs", (Place(ManyRunsPanel),)),
        Page("trials", "Trials", (Place(TrialsPanel),), has_banner=False),
    ],
    VerdictBanner,
)
