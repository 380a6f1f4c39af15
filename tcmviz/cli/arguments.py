"""The arguments that the commands share, and the session that those arguments describe."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from msgspec.structs import replace

from tcmviz.analysis.groups import groups_of, has_column
from tcmviz.data.groups import Groups
from tcmviz.data.sources import BUILT_IN
from tcmviz.data.tables.choices import TABLE_SUFFIXES
from tcmviz.engine.stream import Stream
from tcmviz.errors import CheckFailed, Refusal
from tcmviz.formats.destination import FileKind, require_destination, tables_of
from tcmviz.formats.saved.files import EXPERIMENT, is_experiment_file, load_session
from tcmviz.formats.saved.rereading import with_tables_read_again
from tcmviz.formats.saved.tables import with_table_found
from tcmviz.formats.session import Session
from tcmviz.options.building import build_experiment, existing_file, print_report
from tcmviz.options.table import Given, Part, all_options, flag, of_part, without
from tcmviz.options.values import can_be_turned_off, flag_settings, number
from tcmviz.support.limits import require_delta
from tcmviz.support.progress import Progress

_GROUPS: dict[str, tuple[Part, ...]] = {
    "data": ("source", "experiment", "shift"),
    "reading a table (each is guessed if left out)": ("table",),
    "predictor": ("kind", "parameter", "switch"),
    "teacher (one lag and one laziness)": ("lag", "laziness", "asking"),
}


class _StoreOnce(argparse.Action):
    """Refuses an option that is given two values. By default argparse would silently keep the last."""

    _is_given = False

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, value: Any, name: str | None = None
    ) -> None:
        if self._is_given and value != getattr(namespace, self.dest):
            raise Refusal(f"{name} is given twice, with different values: keep one.")
        self._is_given = True
        setattr(namespace, self.dest, value)


class Parser(argparse.ArgumentParser):
    """An argument parser that raises `Refusal` where argparse would print its usage and exit."""

    def __init__(self, program: str, description: str) -> None:
        super().__init__(
            program,
            "%(prog)s [FILE] [options]",
            description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        is_second_table = message.startswith("unrecognized") and message.lower().endswith(TABLE_SUFFIXES)
        if is_second_table and "--label-file" in self._option_string_actions:
            message += ". There is one FILE, and labels that are saved apart go after --label-file"
        raise Refusal(f"{message}: see `{self.prog} --help`.")


def parse_delta(text: str) -> float:
    if Path(text).suffix.lower() in (*TABLE_SUFFIXES, ".json"):
        raise argparse.ArgumentTypeError(f"{text!r} is a file, so put it before --delta")
    value = number(text)
    try:
        require_delta(value)
    except Refusal as refusal:
        raise argparse.ArgumentTypeError(str(refusal).rstrip(".")) from None
    return value


def add_experiment_arguments(parser: argparse.ArgumentParser, repeatable: Sequence[str] = ()) -> None:
    """Add FILE and every option of an experiment. A `repeatable` option collects a list of values."""
    about_file = "a table, a saved experiment (.json), or for the window a lesson (.toml)"
    parser.add_argument("file", nargs="?", metavar="FILE", help=about_file)
    for heading, parts in _GROUPS.items():
        group = parser.add_argument_group(heading)
        for name in of_part(all_options(), *parts):
            listing: dict[str, Any] = {"action": "append"} if name in repeatable else {}
            group.add_argument(flag(name), **flag_settings(name) | listing)
            if can_be_turned_off(name):
                group.add_argument(flag(f"no_{name}"), dest=name, action="store_false", default=None)


def add_delta_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--delta", type=parse_delta, metavar="D", help="the level δ (0.05)")


def add_group_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--group", metavar="COLUMN", help="report by this column, which need not be a feature"
    )


def chosen_groups(stream: Stream, arguments: argparse.Namespace, session: Session) -> Groups | None:
    """Return the groups of the session's column, which is that of --group if it was given."""
    column = session.display.group
    # A saved column may belong to data that the options have replaced.
    return groups_of(stream, column) if arguments.group or has_column(stream, column) else None


def add_check_argument(parser: argparse.ArgumentParser) -> None:
    about = "exit with status 1 on an alarm, a neglected group, or new rows unlike the known ones"
    parser.add_argument("--check", action="store_true", help=about)


def stop_if_checked(arguments: argparse.Namespace, failures: Sequence[str]) -> None:
    """Make the command exit with status 1, if it was given --check and there are any failures."""
    if arguments.check and failures:
        raise CheckFailed(f"The check fails. {' '.join(dict.fromkeys(failures))}")


def is_saved_experiment(file: str | None) -> bool:
    return file is not None and is_experiment_file(Path(file))


def options_from(arguments: argparse.Namespace) -> Given:
    """Return the experiment's options that were given. A FILE that is a table counts as --data."""
    given = {name: value for name in all_options() if (value := getattr(arguments, name)) is not None}
    if arguments.file is not None and not is_saved_experiment(arguments.file):
        if arguments.data is not None:
            raise Refusal("Both FILE and --data name the data: keep one.")
        given["data"] = arguments.file
    return given


def require_output(path: Path, kind: FileKind, arguments: argparse.Namespace, session: Session) -> None:
    """Refuse an output that would replace an input. Only a saved experiment may be saved over itself."""
    named = [Path(arguments.file)] if arguments.file and kind is not EXPERIMENT else []
    require_destination(path, kind, [*named, *tables_of(*session.experiments)])


def session_from(arguments: argparse.Namespace, progress: Progress, options: Given | None = None) -> Session:
    """Return the saved experiment, or a new one at its last trial, with the options laid over it."""

    def read_again(session: Session) -> Session:
        session, notices = with_tables_read_again(session, progress)
        if notices:
            print_report(notices)
        return session

    saved = read_again(load_session(Path(arguments.file))) if is_saved_experiment(arguments.file) else None
    options = options_from(arguments) if options is None else options
    # A table that the options have just located could not be read again above, so this is done once more.
    return read_again(laid_over(saved, options, progress))


def laid_over(saved: Session | None, options: Given, progress: Progress) -> Session:
    """Apply the options to a saved session or to the defaults. --data may locate a moved table."""
    if saved and "data" in options and options["data"] not in BUILT_IN:
        found = with_table_found(saved, existing_file(options["data"]), progress, print_report)
        if found:
            saved, options = found, without(options, "data")
    experiment = build_experiment(
        options, saved.experiment if saved else None, progress=progress, report=print_report
    )
    if saved is None:
        return Session(experiment, trial=experiment.length)
    return replace(saved, experiment=experiment, trial=min(saved.trial, experiment.length))
