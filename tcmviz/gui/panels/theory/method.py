"""What the pictures of a method share. Each suits only some experiments, and follows the playhead."""

from typing import ClassVar, Generic, TypeVar

from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, WITHHELD, Panel
from tcmviz.support.progress import Progress
from tcmviz.workbench.following import follow, is_withheld
from tcmviz.workbench.view import View

Working = TypeVar("Working")


class MethodPanel(Panel, Generic[Working]):
    """A picture of one trial, above a sentence or two that say what it shows."""

    needs: ClassVar[str]
    """What to tell a user whose experiment does not suit the picture."""
    worker: ClassVar[str]
    """The name of the background worker. Panels that share one must also share `work_out`."""

    @staticmethod
    def applies(experiment: Experiment) -> bool:
        raise NotImplementedError

    @staticmethod
    def work_out(trace: Trace, trial: int, progress: Progress) -> Working:
        """Compute what the picture needs. It runs in the background, and must not depend on δ."""
        raise NotImplementedError

    def show_working(self, working: Working, view: View) -> str:
        """Draw the picture, and return the sentences."""
        raise NotImplementedError

    def build(self) -> None:
        super().build()
        self.add_remark(lines=2, size=theme.NORMAL)

    def draw(self, view: View) -> None:
        trace, trial, work_out = view.trace, view.trial, self.work_out
        if not self.applies(view.experiment):
            self.remark.say(self.instead(self.needs))
        elif not trial or is_withheld(view):
            self.remark.say(self.instead(WITHHELD if trial else BEFORE_FIRST_TRIAL))
        elif working := follow(self.bench, self.worker, view, lambda each: work_out(trace, trial, each)):
            self.remark.say(self.show_working(working, view))
        else:
            self.remark.say(self.instead("Working out this trial…"))

    def instead(self, message: str) -> str:
        """Show a message in place of the picture, and return the sentences, of which there are none."""
        self.plot.only_message(message)
        return ""
