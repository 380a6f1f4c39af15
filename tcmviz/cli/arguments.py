"""The arguments that describe an experiment, shared by every command."""

import argparse
import csv
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, get_args

from msgspec.structs import replace

from tcmviz.data.sources import BUILT_IN
from tcmviz.data.tables.choices import TABLE_SUFFIXES
from tcmviz.errors import Refusal
from tcmviz.experiment import Order, PredictorKind, Scale
from tcmviz.limits import require_significance
from tcmviz.options.building import build_experiment, existing_file, print_report
from tcmviz.options.names import Options
from tcmviz.progress import Progress
from tcmviz.saved.files import is_experiment_file, load_session
from tcmviz.saved.tables import with_table_found
from tcmviz.session import Session


class Parser(argparse.ArgumentParser):
    def __init__(self, program: str, description: str) -> None:
        super().__init__(
            program,
            "%(prog)s [FILE] [options]",
            description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        raise Refusal(f"{message}: see `{self.prog} --help`.")


def whole(text: str) -> int:
    """Takes 5000, 5,000 and 5e3."""
    grouped = len(text) > 4 and all(len(part) == 3 for part in text.split(",")[1:])
    value = number(text.replace(",", "") if grouped else text)
    if not value.is_integer():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(value)


def number(text: str) -> float:
    """Takes 0.05 and 5%."""
    try:
        return float(f"{text[:-1]}e-2" if text.endswith("%") else text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 5 or 0.05") from None


def significance(text: str) -> float:
    if Path(text).suffix.lower() in (*TABLE_SUFFIXES, ".json"):
        raise argparse.ArgumentTypeError(f"{text!r} is a file, so put it before --delta")
    value = number(text)
    try:
        require_significance(value)
    except Refusal as refusal:
        raise argparse.ArgumentTypeError(str(refusal).rstrip(".")) from None
    return value


def listed(item: Callable[[str], object], separator: str = ",") -> Callable[[str], tuple[object, ...]]:
    return lambda text: tuple(item(part.strip()) for part in text.split(separator) if part.strip())


def _columns(text: str) -> tuple[str, ...]:
    return tuple(next(csv.reader([text], skipinitialspace=True)))


def _separator(text: str) -> str:
    return {"\\t": "\t", "tab": "\t", "space": " "}.get(text, text)


def add_experiment_arguments(parser: argparse.ArgumentParser) -> None:
    either = argparse.BooleanOptionalAction
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="a table, a saved experiment (.json), or for the window a lesson (.toml)",
    )

    add = parser.add_argument_group("data").add_argument
    add("--data", metavar="NAME|PATH", help=f"a table, or one of: {', '.join(BUILT_IN)}")
    add("--n", type=whole, help="how many examples (5,000, or all of a table)")
    add("--seed", type=whole, help="decides every random number (0)")
    add("--noise", type=number, metavar="X", help="a synthetic source's overlap or noise")
    add("--drawing", type=listed(listed(number), ";"), metavar="ROWS", help="a drawn source, as a,b,c;d,e,f")
    add("--order", choices=get_args(Order), help="sorted means by label (shuffled)")
    add("--scale", choices=get_args(Scale), help="standard for tables, none for images and synthetic data")
    add("--shift-objects", type=whole, metavar="T", help="move the objects from trial T on")
    add("--shift-labels", type=whole, metavar="T", help="turn each label into the next from trial T on")

    add = parser.add_argument_group("reading a table (each is guessed if left out)").add_argument
    add("--label", metavar="COLUMN", help="the label column, by name or by number from 1")
    add("--features", type=_columns, metavar="A,B", help="the feature columns, likewise")
    add("--header", action=either, help="whether the first row names the columns")
    add("--separator", type=_separator, metavar="S", help="one character, 'tab' or 'space'")
    add("--decimal", metavar="MARK", help="'.' or ','")
    add("--sheet", metavar="NAME", help="a workbook's sheet")
    add("--keep-case", action=either, help="keep labels such as Yes and yes apart")
    add("--images", action=either, help="whether rows are square pictures")

    add = parser.add_argument_group("predictor").add_argument
    add("--predictor", choices=get_args(PredictorKind), help="universal for one feature, else ratio")
    add("--k", type=whole, help="a constant K, or the ratio predictor's k")
    add("--k-growth", type=listed(number), metavar="C,A[,B]", help="K = C·n^A·(ln n)^B (1,0.4)")
    add("--interleave", action=either, help="fold 2 to 8 features on a line, as the paper does")
    add("--by-label", action=either, help="the label-conditional TCM")
    add("--deterministic", action=either, help="no smoothing")

    add = parser.add_argument_group("teacher (one lag and one laziness)").add_argument
    add("--lag", type=whole, metavar="L", help="each label comes L trials late")
    add("--lag-growth", type=number, metavar="R", help="the label of example n comes R·n trials late")
    add("--lag-random", type=whole, metavar="L", help="each label comes 0 to L trials late")
    add("--every", type=whole, metavar="K", help="only every K-th label comes")
    add("--probability", type=number, metavar="P", help="each label comes with probability P")
    add("--sparse", metavar="FORMULA", help="labels only at k^A, C^k, exp(sqrt(k)) or exp(sqrt(k)/ln(k))")
    add("--stop-after", type=whole, metavar="M", help="only the first M labels come")


def is_saved_experiment(file: str | None) -> bool:
    return file is not None and is_experiment_file(Path(file))


def options_from(arguments: argparse.Namespace) -> Options:
    """A FILE that is a table counts as --data."""
    given = {name: getattr(arguments, name) for name in Options.__struct_fields__}
    if arguments.file is not None and not is_saved_experiment(arguments.file):
        if arguments.data is not None:
            raise Refusal("Both FILE and --data name the data: keep one.")
        given["data"] = arguments.file
    return Options(**given)


def session_from(
    arguments: argparse.Namespace, progress: Progress, options: Options | None = None
) -> Session:
    """The saved experiment, if any, with the options laid over it. A new session stands at its last trial."""
    options = options or options_from(arguments)
    saved = load_session(Path(arguments.file)) if is_saved_experiment(arguments.file) else None
    if saved and options.data is not None and options.data not in BUILT_IN:
        found = with_table_found(saved, existing_file(options.data), progress, print_report)
        if found:
            saved, options = found, replace(options, data=None)
    experiment = build_experiment(
        options, saved.experiment if saved else None, progress=progress, report=print_report
    )
    if saved is None:
        return Session(experiment, trial=experiment.length)
    return replace(saved, experiment=experiment, trial=min(saved.trial, experiment.length))
