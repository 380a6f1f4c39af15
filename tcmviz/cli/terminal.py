"""Progress on standard error, when that is a terminal."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from tcmviz.progress import Progress

Result = TypeVar("Result")

_REFRESH_SECONDS = 0.1


def with_progress(work: Callable[[Progress], Result]) -> Result:
    """The work runs on another thread, so that Ctrl+C can stop it even inside a kernel."""
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    progress = Progress()
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    bar = Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("", total=1)
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(work, progress)
        try:
            while not wait([future], _REFRESH_SECONDS).done:
                if sys.stderr.isatty():
                    bar.update(task, description=progress.activity, completed=progress.fraction or 0)
                    bar.start()
        finally:
            progress.cancel()
            if sys.stderr.isatty():
                bar.stop()
    return future.result()
