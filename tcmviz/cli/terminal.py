"""Print to the terminal: progress bars and tables, also where δ cannot be encoded or the pipe has closed."""

import codecs
import errno
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress

Result = TypeVar("Result")

_REFRESH_SECONDS = 0.1
_SPELLED = str.maketrans(
    {
        "δ": "delta",
        "₀": "0",
        "γ": "gamma",
        "→": "->",
        "·": "*",
        "×": "x",
        "–": "-",
        "…": "...",
        "√": "sqrt",
        "≈": "~",
        "“": '"',
        "”": '"',
    }
)


def prepare_streams() -> None:
    """Make the streams spell out the symbols that they cannot encode, as Windows often cannot."""
    if sys.stderr is None:  # With standard error closed, `print` would use standard output instead.
        sys.stderr = io.StringIO()
    codecs.register_error("tcmviz", _spelled_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="tcmviz")


def require_standard_output() -> None:
    if sys.stdout is None:
        raise Refusal(f"Standard output is closed: redirect it to a file, or to {os.devnull}.")


def print_table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(_as_printed(heading), justify="right") for heading in headings), box=None)
    for row in rows:
        table.add_row(*map(_as_printed, row))
    # In a narrow terminal, lines wrap rather than lose digits.
    Console(markup=False, highlight=False, emoji=False, soft_wrap=True, width=240).print(table)


def _as_printed(text: str) -> str:
    """Spell out symbols before a table measures the text, so that its columns line up."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "tcmviz").decode(encoding)


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_SPELLED)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def is_closed_pipe(failure: Exception) -> bool:
    """Say whether the output's reader has gone. Windows reports that as an invalid argument."""
    invalid = isinstance(failure, OSError) and failure.errno == errno.EINVAL and failure.filename is None
    return isinstance(failure, BrokenPipeError) or (invalid and sys.platform == "win32")


def stop_printing() -> None:
    """Discard further output. Python would otherwise try the unwritten part again at exit, and complain."""
    if sys.stdout is not None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def with_progress(work: Callable[[Progress], Result]) -> Result:
    """Do the work under a progress bar, on another thread so that Ctrl+C can interrupt a kernel."""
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


@contextmanager
def showing_shares(parts: int, as_lines: bool = False) -> Iterator[Callable[[str, int, float], None]]:
    """Show a progress bar for drawing, which must stay on the main thread, or print the shares `as_lines`.

    The function that is yielded takes a part's name, its place among the `parts`, and its share that is done.
    """
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    is_hidden = as_lines or not sys.stderr.isatty()
    # A thread that refreshed the bar could collect Qt's garbage, and deadlock.
    bar = Bar(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
    task = bar.add_task("", total=parts)

    def show(name: str, place: int, share: float) -> None:
        if as_lines:
            print((place + share) / parts, flush=True)
        bar.update(task, description=name, completed=place + share, refresh=not is_hidden)

    with nullcontext() if is_hidden else bar:
        yield show
