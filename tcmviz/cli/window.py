"""`tcmviz`: the window. Options are checked before it opens, and tables are read after."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tcmviz.cli.arguments import is_saved_experiment, options_from, session_from, significance
from tcmviz.data.sources import BUILT_IN, Table
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_SIGNIFICANCE, Experiment, longest_run
from tcmviz.gui.startup import create_application
from tcmviz.lessons.reading import LESSON_SUFFIX, read_lesson_file
from tcmviz.limits import MAX_ROWS
from tcmviz.options.building import build_experiment, existing_file, import_choices
from tcmviz.options.names import TABLE_OPTIONS, Options
from tcmviz.progress import Progress
from tcmviz.saved.files import load_session
from tcmviz.saved.tables import tables_in
from tcmviz.session import Session

if TYPE_CHECKING:
    from tcmviz.gui.files.desk import Desk


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--delta", type=significance, metavar="D", help="the level δ (0.05)")


def execute(arguments: argparse.Namespace) -> None:
    if arguments.file and (lesson := Path(arguments.file)).suffix.lower() == LESSON_SUFFIX:
        _open_lesson(lesson, options_from(arguments))
        return
    options = options_from(arguments)
    table = None if options.data is None or options.data in BUILT_IN else existing_file(options.data)
    if table:
        _check_before_reading(options)
    blank = Session(significance=arguments.delta or DEFAULT_SIGNIFICANCE)
    if is_saved_experiment(arguments.file):
        _open_saved(arguments, options, table is not None)
    elif table:
        choices = import_choices(options, ImportChoices())
        _show(
            blank, lambda desk: desk.open_table(table, choices, partial(_experiment_on, options)), waits=True
        )
    elif options != Options():
        _show(replace(blank, experiment=build_experiment(options)), lambda desk: desk.play())
    else:
        _resume(arguments.delta)


def _open_lesson(path: Path, options: Options) -> None:
    if replace(options, data=None) != Options():
        raise Refusal("A lesson sets its own experiments: leave the other options out.")
    read_lesson_file(path)
    _show(Session(), lambda desk: desk.open_path(path), waits=True)


def _open_saved(arguments: argparse.Namespace, options: Options, names_table: bool) -> None:
    def session_of(progress: Progress) -> Session:
        session = session_from(arguments, progress)
        return replace(session, significance=arguments.delta or session.significance)

    path = Path(arguments.file)
    saved = load_session(path)
    if not names_table and not tables_in(saved):
        _show(session_of(Progress()), lambda desk: desk.attach(path))
        return
    if not names_table:
        import_choices(options, ImportChoices())
        is_table = isinstance(saved.experiment.source, Table)
        build_experiment(
            replace(options, **dict.fromkeys(TABLE_OPTIONS)) if is_table else options, saved.experiment
        )
    _show(Session(), lambda desk: desk.open_session(session_of, path), waits=True)


def _check_before_reading(options: Options) -> None:
    """Refuse whatever would be refused on any table, by trying the most accommodating one."""
    choices = import_choices(options, ImportChoices())
    _experiment_on(options, Table("", "", choices, MAX_ROWS, 2 if options.interleave else 1))


def _experiment_on(options: Options, table: Table) -> Experiment:
    """Without --n, a table that is too long for its predictor is sampled, which the preview says."""
    base = Experiment().with_source(table)
    options = replace(options, data=None, **dict.fromkeys(TABLE_OPTIONS))
    if options.n is None:
        shortest = build_experiment(replace(options, n=1, shift_objects=None, shift_labels=None), base)
        options = replace(options, n=longest_run(table, shortest.predictor))
    return build_experiment(options, base)


def _show(session: Session, then: Callable[["Desk"], object], *, waits: bool = False) -> None:
    """With `waits`, the session only fills the window until `then` has brought the real one."""
    create_application()
    from tcmviz.gui.app import create_window, run_window
    from tcmviz.gui.files.desk import Desk
    from tcmviz.gui.files.memory import Memory

    window = create_window(session)
    Memory(window, stand_in=waits)
    then(Desk.of(window))
    run_window(window)


def _resume(delta: float | None) -> None:
    create_application()
    from tcmviz.gui.app import create_window, run_window
    from tcmviz.gui.files.memory import Memory, ready_session

    ready = ready_session()
    session = ready or Session()
    window = create_window(replace(session, significance=delta or session.significance))
    memory = Memory(window, stand_in=ready is None)
    if ready is None:
        memory.resume(delta)
    run_window(window)
