"""The Theory tab: from P(y | x), through F, to the success curves."""

from tcmviz.gui.panels.success import SuccessPanel
from tcmviz.gui.panels.theory.area import AreaPanel
from tcmviz.gui.panels.theory.predictability import PredictabilityPanel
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


TAB = Tab([Page("figure-4", "Figure 4", _split_at(0.5), _for_data)])
