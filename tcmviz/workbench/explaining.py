"""The explanation of the region in focus, worked out in the background."""

from tcmviz.engine.explain import Explanation, bag_at, explain
from tcmviz.engine.trace import Trace
from tcmviz.predictors.measure import Bag
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.following import follow
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import View


class _LatestBag:
    """Dragging a probe or choosing another candidate meets the same bag again."""

    def __init__(self, bench: Workbench) -> None:
        self._kept: tuple[object, Bag] | None = None

    def at(self, trace: Trace, trial: int, progress: Progress) -> Bag:
        key = (trace, int(trace.timetable.known[trial - 1]), trace.timetable.last_restart(trial - 1))
        if self._kept is None or self._kept[0] != key:
            self._kept = (key, bag_at(trace, trial, progress))
        return self._kept[1]


def is_withheld(view: View) -> bool:
    """An explanation would give away the p-values and the true label of a trial that still hides them."""
    return view.phase < Phase.TRUE_LABEL


def current_explanation(bench: Workbench, view: View) -> Explanation | None:
    if is_withheld(view):
        return None
    trace, trial, focus, latest = view.trace, view.trial, view.focus, bench.part(_LatestBag)
    if focus.probe is not None and len(focus.probe) != len(trace.stream.feature_names):
        return None  # The probe is meant for data that is not on screen yet.

    def job(progress: Progress) -> Explanation:
        bag = latest.at(trace, trial, progress)
        is_label = focus.candidate is not None and focus.candidate < len(trace.label_names)
        return explain(
            trace, trial, bag, progress, candidate=focus.candidate if is_label else None, probe=focus.probe
        )

    return follow(bench, "why", view, job, focus)
