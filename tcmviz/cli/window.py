"""`tcmviz`: open the window. Options are checked before it opens, and tables are read afterwards."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tcmviz.cli.arguments import (
    add_delta_argument,
    add_experiment_arguments,
    add_group_argument,
    is_saved_experiment,
    laid_over,
    options_from,
)
from tcmviz.data.sources import BUILT_IN, Table
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_DELTA, Experiment, longest_run
from tcmviz.formats.lessons.reading import LESSON_SUFFIX, read_lesson_file
from tcmviz.formats.saved.files import load_session
from tcmviz.formats.saved.tables import tables_in
from tcmviz.formats.session import Session
from tcmviz.gui.startup import create_application
from tcmviz.options.building import build_experiment, existing_file, import_choices
from tcmviz.options.table import Given, without
from tcmviz.support.limits import MAX_ROWS
from tcmviz.support.progress import Progress
from tcmviz.workbench.document import Document, Snapshot

if TYPE_CHECKING:
    from tcmviz.gui.files.controller import FileController


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_delta_argument(parser)
    add_group_argument(parser)
    add_experiment_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    options = options_from(arguments)
    if arguments.file and (lesson := Path(arguments.file)).suffix.lower() == LESSON_SUFFIX:
        if without(options, "data") or arguments.delta or arguments.group:
            raise Refusal("A lesson sets its own experiments and δ: leave the other options out.")
        show_lesson(lesson)
        return
    table = existing_file(options["data"]) if "data" in options and options["data"] not in BUILT_IN else None
    if table:
        _check_before_reading(options)
    blank = Session(delta=arguments.delta or DEFAULT_DELTA).grouped_by(arguments.group)
    if is_saved_experiment(arguments.file):
        _open_saved(arguments, options, table is not None)
    elif table:
        choices = import_choices(options, ImportChoices())
        _show(
            blank,
            lambda files: files.open_table(table, choices, partial(_experiment_on, options)),
            waits=True,
        )
    elif options or arguments.group:
        _show(replace(blank, experiment=build_experiment(options)), lambda files: files.play())
    else:
        _resume(arguments.delta)


def show_lesson(path: Path) -> None:
    """Open the window on a lesson. A faulty file is refused before the window opens."""
    read_lesson_file(path)
    _show(Session(), lambda files: files.open_path(path), waits=True)


def _open_saved(arguments: argparse.Namespace, options: Given, names_table: bool) -> None:
    """Open a saved experiment: at once if it needs no table, and otherwise in the background."""

    def opened(progress: Progress) -> Snapshot:
        session = laid_over(saved, options, progress).grouped_by(arguments.group)
        session = replace(session, delta=arguments.delta or session.delta)
        return Snapshot(session, Document(path.absolute(), saved))

    def attach(files: "FileController") -> None:
        files.window.bench.document = at_once.document
        files.store.add_recent(path)

    path = Path(arguments.file)
    saved = load_session(path)
    if not names_table and not tables_in(saved):
        at_once = opened(Progress())
        _show(at_once.session, attach)
        return
    if not names_table:  # These only check the options, so that a slip is refused before the window opens.
        import_choices(options, ImportChoices())
        is_table = isinstance(saved.experiment.source, Table)
        build_experiment(without(options, "table", "by_group") if is_table else options, saved.experiment)
    _show(Session(), lambda files: files.open_session(opened), waits=True)


def _check_before_reading(options: Given) -> None:
    """Refuse options that no table could satisfy, by trying them on the most accommodating one."""
    choices = import_choices(options, ImportChoices())
    options = without(options, "by_group")  # Only the table itself can say what columns it has.
    _experiment_on(
        options, Table("", "", choices, MAX_ROWS, 2 if options.get("interleave") else 1, time_name="time")
    )


def _experiment_on(options: Given, table: Table) -> Experiment:
    """Apply the options to a table. Without --n, a table that is too long for its predictor is sampled."""
    base = Experiment().with_source(table)
    options = without(options, "data", "table")
    shortest = build_experiment(without(options, "shift") | {"n": 1}, base)
    return build_experiment({"n": longest_run(table, shortest.predictor), **options}, base)


def _show(session: Session, then: Callable[["FileController"], object], *, waits: bool = False) -> None:
    """Open the window, and call `then`. With `waits`, `session` only stands in for what `then` opens."""
    create_application()
    from tcmviz.gui.app import create_window, run_window
    from tcmviz.gui.files.autosave import Autosave
    from tcmviz.gui.files.controller import FileController

    window = create_window(session)
    Autosave.of(window).make_resumable(stand_in=waits)
    Autosave.of(window).mention_last()
    then(FileController.of(window))
    run_window(window)


def _resume(delta: float | None) -> None:
    """Open the window on the last experiment, or on the default one if there is none."""
    create_application()
    from tcmviz.gui.app import create_window, run_window
    from tcmviz.gui.files.autosave import Autosave, ready_session
    from tcmviz.gui.welcome import Welcome

    ready = ready_session()
    session = ready or Session()
    window = create_window(replace(session, delta=delta or session.delta))
    window.bench.document.baseline = session
    autosave = Autosave.of(window)
    autosave.make_resumable(stand_in=ready is None)
    if ready is None:
        autosave.resume(delta)
    if not window.store.settings.welcomed:
        Welcome(window)
    run_window(window)
