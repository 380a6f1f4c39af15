"""The list on the Trials page, and the commands that lead to it and away from it."""

from typing import Any, Final

import numpy as np
from msgspec.structs import replace

from tcmviz.analysis.listing import ListColumn, TrialQuery, in_order, list_columns, matching
from tcmviz.predictors.measure import NO_EXAMPLES
from tcmviz.support.arrays import Ints
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.view import View

TRIALS_PAGE: Final = ("calibration", "trials")


class TrialLister:
    """Keeps the trials sorted, so that a new δ, filter or playhead needs only one pass over them."""

    def __init__(self, bench: Workbench) -> None:
        self._sorted_for: object = None
        self._order = NO_EXAMPLES

    def listed(self, view: View) -> tuple[list[ListColumn], Ints]:
        """Return the list's columns, and the trials on it, in order and counted from 0."""
        trace, delta, query = view.trace, view.delta, view.display.trials
        columns = list_columns(trace, delta, view.columns)
        column = columns[query.sort if 0 <= query.sort < len(columns) else 0]
        key = (trace, view.withheld, query.sort, query.descending, column.follows_delta and delta)
        if key != self._sorted_for:
            self._sorted_for, self._order = key, in_order(column, query.descending)
        chosen = matching(trace, delta, query)
        chosen[listed_upto(view) :] = False
        return columns, self._order[chosen[self._order]]


def listed_trials(bench: Workbench, view: View) -> tuple[list[ListColumn], Ints]:
    return bench.part(TrialLister, of_run=True).listed(view)


def listed_upto(view: View) -> int:
    """Return the last trial to list: the playhead, or where it was before the user went back."""
    return min(max(view.scored, view.display.trials.upto), len(view.trace))


def change_list(bench: Workbench, **changes: Any) -> None:
    bench.display = replace(bench.display, trials=replace(bench.display.trials, **changes))


def open_list(bench: Workbench, query: TrialQuery) -> None:
    bench.playback.playing, bench.display = False, replace(bench.display, trials=query)
    bench.go_to(*TRIALS_PAGE)


def go_to_trial(bench: Workbench, trial: int) -> None:
    if (bench.tab, bench.page) == TRIALS_PAGE:
        change_list(bench, upto=max(bench.trial, bench.display.trials.upto))
    bench.step(trial - bench.trial)


def go_to_error(bench: Workbench, forward: bool) -> None:
    """Go to the next or previous error, wrapping round. On the Trials page it must be listed."""
    if (view := bench.view) is None:
        return
    wrong = view.trace.errors(view.delta)
    if (bench.tab, bench.page) == TRIALS_PAGE:
        wrong &= matching(view.trace, view.delta, view.display.trials)
    if not len(errors := np.flatnonzero(wrong) + 1):
        bench.tell("There is no error to go to.")
        return
    place = np.searchsorted(errors, view.trial + forward) - (not forward)
    go_to_trial(bench, int(errors[place % len(errors)]))
