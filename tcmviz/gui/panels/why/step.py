"""What the steps of an explanation share."""

from tcmviz.engine.explain import Explanation
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, Panel
from tcmviz.gui.text import Text
from tcmviz.workbench.explaining import current_explanation, is_withheld
from tcmviz.workbench.view import View


def among_its_label(explanation: Explanation) -> str:
    """The words that narrow "scores" or "examples" when each label is calibrated apart."""
    return (
        f" labelled {explanation.candidate_name}" if explanation.trace.experiment.predictor.by_label else ""
    )


class WhyPanel(Panel):
    """A picture above a sentence or two that reads it."""

    def build(self) -> None:
        super().build()
        self.reading = Text(size=theme.SMALL, lines=3)
        self.body.addWidget(self.reading)

    def draw(self, view: View) -> None:
        if explanation := current_explanation(self.bench, view):
            self.reading.say(self.show_step(explanation, view.significance))
        else:
            self.retitle(self.title)
            self.plot.begin()
            waiting = (
                "Hidden until the label is shown." if is_withheld(view) else "Rebuilding this trial's bag…"
            )
            self.plot.message(waiting if view.trial else BEFORE_FIRST_TRIAL)
            self.reading.say("")

    def show_step(self, explanation: Explanation, significance: float) -> str:
        """Draw, and return the sentences."""
        raise NotImplementedError
