"""The explanation of the region in focus, worked out in the background."""

from weakref import WeakKeyDictionary

from tcmviz.explain import Explanation, bag_at, explain
from tcmviz.predictors.base import Bag
from tcmviz.progress import Progress
from tcmviz.trace import Trace
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.following import follow
from tcmviz.workbench.view import View

# Dragging a probe or choosing another candidate meets the same bag again.
_last_bag: WeakKeyDictionary[Trace, tuple[int, Bag]] = WeakKeyDictionary()


def current_explanation(bench: Workbench, view: View) -> Explanation | None:
    trace, trial, focus = view.trace, view.trial, view.focus
    if focus.probe is not None and len(focus.probe) != len(trace.stream.feature_names):
        return None  # The probe is meant for data that is not on screen yet.

    def job(progress: Progress) -> Explanation:
        known, remembered = int(trace.timetable.known[trial - 1]), _last_bag.get(trace)
        bag = remembered[1] if remembered and remembered[0] == known else bag_at(trace, trial, progress)
        _last_bag.clear()
        _last_bag[trace] = (known, bag)
        is_label = focus.candidate is not None and focus.candidate < len(trace.label_names)
        return explain(
            trace, trial, bag, progress, candidate=focus.candidate if is_label else None, probe=focus.probe
        )

    return follow(bench, "why", view, job, focus)
