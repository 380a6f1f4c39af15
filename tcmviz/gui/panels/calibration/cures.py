"""The buttons under the verdict that apply a cure, each beside its price."""

from functools import partial

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QWidget

from tcmviz.analysis.calibration.suggestions import Cure, Findings, Suggestion
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import literal, push_button
from tcmviz.gui.text import EXPORTED_AS_WORDS, Text, describe
from tcmviz.options.values import for_shell
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.cures import cures_of

_MOST_SHOWN, _LEAST_WIDTH = 4, 480
_HOW_IT_WORKS: dict[Cure, str] = {
    "adapt": "The level falls after each error and rises otherwise, so errors average δ on any data.",
    "restart": "When the martingale rings its alarm, the predictor forgets everything and starts afresh.",
    "by-label": "Each example is ranked only among those with its label, so each label is missed at rate δ.",
    "by-group": "Each example is ranked only among those of its group, so each group is missed at rate δ.",
    "blind": "Labels come whatever the examples hold, so the bag is a fair sample of them again.",
    "order": "A shuffled run passes whatever the rows are like, but new rows will come in their own order.",
}
_ABOUT_THE_PRICE = (
    "Each figure is given for this run, and then for the same trials with the cure. A click pins this run "
    "and applies the cure, and Undo takes both back."
)


class _Offer(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.suggestion: Suggestion | None = None
        self.button = push_button("", _ABOUT_THE_PRICE, partial(self._apply, bridge))
        self.button.setProperty(EXPORTED_AS_WORDS, True)
        self.price = Text(size=theme.SMALL, lines=2)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 8, 0)
        row.addWidget(self.button)
        row.addWidget(self.price, 1)
        self.hide()

    def _apply(self, bridge: Bridge) -> None:
        if self.suggestion:
            cures_of(bridge.bench).apply(self.suggestion)
            bridge.refresh()

    def show_cure(self, suggestion: Suggestion | None) -> None:
        self.setVisible(suggestion is not None)
        if suggestion and suggestion != self.suggestion:
            self.button.setText(literal(suggestion.cure))
            self.price.say(f"{suggestion.effect[0].upper()}{suggestion.effect[1:]}.".replace("; ", ";\n"))
            about = "" if suggestion.kind == "order" else f"{_ABOUT_THE_PRICE}\n"
            explanation = (
                f"{suggestion.reason} {_HOW_IT_WORKS[suggestion.kind]}\n{about}"
                f"On the command line, add {for_shell(suggestion.options)}."
            )
            describe(self.button, suggestion.cure, explanation)
            describe(self.price, self.price.text(), explanation)
        self.suggestion = suggestion


class CureOffers(QWidget):
    """Takes no room until there is a cure that helps."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bench = bridge.bench
        self.offers = [_Offer(bridge) for _ in range(_MOST_SHOWN)]
        self._grid, self._columns = QGridLayout(self), 0
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(2)
        self._arrange(1)

    def _arrange(self, columns: int) -> None:
        if columns != self._columns:
            self._columns = columns
            for place, offer in enumerate(self.offers):
                self._grid.addWidget(offer, *divmod(place, columns))

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            cures_of(self._bench).give_up()

    def draw(self, audit: Audit | None, findings: Findings) -> None:
        suggestions = cures_of(self._bench).offered(audit, findings) if audit else ()
        self._arrange(2 if self.width() >= 2 * theme.current().px(_LEAST_WIDTH) else 1)
        for place, offer in enumerate(self.offers):
            offer.show_cure(suggestions[place] if place < len(suggestions) else None)
