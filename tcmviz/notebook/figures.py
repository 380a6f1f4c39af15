"""Any view of a trace or a study as an image, with no window."""

import threading
from collections.abc import Callable

from PIL.Image import Image

from tcmviz.engine.trace import Trace
from tcmviz.errors import Refusal
from tcmviz.formats.export.frames import PICTURE_SIZES, is_picture_size
from tcmviz.formats.session import Session
from tcmviz.gui.startup import create_application_for_figures
from tcmviz.support.limits import require_significance, require_whole
from tcmviz.sweep.plan import landscape_cells
from tcmviz.sweep.results import SweepResult
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.tuning import Tuning

Size = tuple[int, int] | None


def trace_figure(trace: Trace, view: str, delta: float, trial: int | None, size: Size, dark: bool) -> Image:
    require_significance(delta)
    trial = len(trace) if trial is None else trial
    require_whole("The trial", trial, 0, len(trace))
    session = Session(trace.experiment, delta, trial)
    return _figure(session, view, size, dark, lambda bench: bench.runner.remember(trace))


def reading_figure(reading: SweepResult, view: str | None, size: Size, dark: bool) -> Image:
    """Views of other tabs are of the best setting's first run."""
    plan, best = reading.plan, reading.best.experiment
    pages = ["sweep", "maps"] if plan.is_of_k else ["predictors"]
    if {*landscape_cells(best).values()} == {*plan.schedules}:
        pages.insert(0, "landscape")

    def prepare(bench: Workbench) -> None:
        if bench.tab == "tuning" and (bench.page or "sweep") not in (*pages, "schedule"):
            raise Refusal(f"This study has no such view: choose tuning/{' or tuning/'.join(pages)}.")
        bench.part(Tuning).show(reading)

    return _figure(
        Session(best, reading.significance, best.length, "tuning", pages[0]), view, size, dark, prepare
    )


def _figure(
    session: Session, view: str | None, size: Size, dark: bool, prepare: Callable[[Workbench], None]
) -> Image:
    if threading.current_thread() is not threading.main_thread():
        raise Refusal("Qt draws only on the main thread: ask for the figure there.")
    if size is not None and not is_picture_size(size):
        raise Refusal(f"size cannot be {size!r}: give pixels such as (1280, 720), {PICTURE_SIZES}.")
    create_application_for_figures()
    from tcmviz.gui.export.scripted import image_of_view

    return image_of_view(session, view, size, dark, prepare)
