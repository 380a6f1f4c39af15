"""From a mark on a plot to the list of its trials."""

from collections.abc import Callable

from tcmviz.analysis.listing import TrialQuery
from tcmviz.gui.plotting.plot import Plot
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.listing import open_list

MarkMeaning = tuple[str, TrialQuery | None]
"""The words that are read out, and the trials that a click lists, if any."""
NO_MARK: MarkMeaning = ("", None)


class TrialSelector:
    def __init__(self, plot: Plot, bench: Workbench) -> None:
        self._plot, self._bench = plot, bench
        plot.clicked.connect(self._select)

    def offer(self, meaning_at: Callable[[float, float], MarkMeaning]) -> None:
        """It holds until the plot begins again."""
        self._meaning_at, self._plot.describe_at = meaning_at, self._describe

    def query_at(self, x: float, y: float) -> TrialQuery | None:
        return self._meaning_at(x, y)[1] if self._plot.describe_at == self._describe else None

    def _describe(self, x: float, y: float) -> str:
        words, query = self._meaning_at(x, y)
        if query is None:
            return words
        which = {"errors": "the errors", "uncertain": "the uncertain ones"}.get(query.outcome, "the rows")
        return f"{words}\nClick to list {which}"

    def _select(self, x: float, y: float) -> None:
        if (query := self.query_at(x, y)) is not None:
            open_list(self._bench, query)
