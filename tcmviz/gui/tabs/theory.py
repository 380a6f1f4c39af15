"""The Theory tab: from P(y | x), through F, to the success curves; and how the methods work."""

from tcmviz.gui.panels.success import SuccessPanel
from tcmviz.gui.panels.theory.area import AreaPanel
from tcmviz.gui.panels.theory.fold import FoldDigitsPanel, FoldLinePanel, FoldPlanePanel
from tcmviz.gui.panels.theory.orders import OrdersPanel
from tcmviz.gui.panels.theory.predictability import PredictabilityPanel
from tcmviz.gui.panels.theory.speed import CountersPanel, SearchPanel, VicinityPanel, WorkPanel
from tcmviz.gui.panels.theory.split import RolesPanel, ThresholdPanel, fits_a_model
from tcmviz.gui.panels.trial import TrialPanel
from tcmviz.gui.panels.why import SubjectPanel
from tcmviz.gui.tabs.layout import Page, Place, Tab
from tcmviz.workbench.view import View


def _split_at(height: float) -> tuple[Place, ...]:
    return (
        Place(PredictabilityPanel, down=(0, height)),
        Place(AreaPanel, (0, 0.5), (height, 1)),
        Place(SuccessPanel, (0.5, 1), (height, 1)),
    )


def _for_data(view: View) -> tuple[Place, ...]:
    distribution = view.trace.stream.distribution
    return _split_at(0.12 if distribution is None else 0.58 if len(distribution.feature_names) == 2 else 0.5)


_ORDERS = (Place(SubjectPanel, down=(0, 0.46)), Place(OrdersPanel, down=(0.46, 1)))
_SPLIT = (
    Place(RolesPanel, down=(0, 0.3)),
    Place(ThresholdPanel, (0, 0.63), (0.3, 1)),
    Place(TrialPanel, (0.63, 1), (0.3, 1)),
)
_SPEED = (
    Place(SearchPanel, (0, 0.5), (0, 0.5)),
    Place(VicinityPanel, (0.5, 1), (0, 0.5)),
    Place(CountersPanel, (0, 0.5), (0.5, 1)),
    Place(WorkPanel, (0.5, 1), (0.5, 1)),
)
_FOLD = (
    Place(FoldPlanePanel, (0, 0.52), (0, 0.68)),
    Place(FoldDigitsPanel, (0.52, 1), (0, 0.68)),
    Place(FoldLinePanel, down=(0.68, 1)),
)

TAB = Tab(
    [
        Page("figure-4", "The best possible", _split_at(0.5), _for_data),
        Page("orders", "Any order", _ORDERS, applies=OrdersPanel.applies),
        Page("split", "Train, calibrate, test", _SPLIT, applies=fits_a_model),
        Page("speed", "One quick trial", _SPEED, applies=SearchPanel.applies),
        Page("fold", "The fold", _FOLD, applies=FoldPlanePanel.applies),
    ]
)
