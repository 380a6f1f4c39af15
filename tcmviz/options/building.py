"""Builds an experiment from options. Start at `build_experiment`."""

import os
import sys
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from tcmviz.captions import preparation
from tcmviz.data.groups import column_to_calibrate
from tcmviz.data.loading import digest_of, load, open_table, require_unchanged
from tcmviz.data.shifts import Shift
from tcmviz.data.sources import (
    BUILT_IN,
    DrawnLine,
    DrawnPlane,
    Known,
    PlacedPoints,
    Source,
    Synthetic,
    Table,
    distribution_of,
    with_model,
)
from tcmviz.data.tables.choices import ImportChoices, OtherModel
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment, default_length, default_order, default_scale, longest_run
from tcmviz.options.table import Given, Part, all_options, flag, of_part, without
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.registry import PREDICTORS, moved_to
from tcmviz.support.progress import Progress
from tcmviz.teachers.teacher import IDEAL, OwnTeacher, Teacher, blinded
from tcmviz.theory.promises import restart_is_idle

Reporter = Callable[[list[str]], None]


def print_report(lines: list[str]) -> None:
    print(*lines, sep="\n", file=sys.stderr)


def build_experiment(
    options: Given,
    base: Experiment | None = None,
    *,
    source: Source | None = None,
    own_predictor: Predictor | None = None,
    progress: Progress | None = None,
    report: Reporter = lambda lines: None,
) -> Experiment:
    """Return the experiment that results from applying the options to `base`, or to the defaults.

    `source` and `own_predictor` are for objects from Python, which no option can name. `report` is given
    lines that tell the user how a table was read.
    """
    start = base or Experiment()
    teacher_of(options, start.teacher)  # A mistake here is refused before a long read.
    notes: list[str] = []
    source = source or _source(options, start.source, progress or Progress(), notes.extend)
    if "use_model" in options:
        source = with_model(source, options["use_model"])
    if not isinstance(source, Table) and (misplaced := of_part(options, "table")):
        raise Refusal(f"{flag(next(iter(misplaced)))} applies only to a table: leave it out, or name a file.")
    is_new = base is None or not _same_data(source, base.source)
    predictor = moved_to(start.predictor, source.facts, start.source.facts) if is_new else start.predictor
    if own_predictor and (others := of_part(options, "kind", "parameter")):
        raise Refusal(f"Your own measure decides the scores: leave {next(iter(others))} out.")
    if own_predictor:
        predictor = own_predictor.replacing(predictor)
    predictor = _predictor(options, predictor, source)
    settings: dict[str, Any] = {}
    if is_new:
        # All of a table's rows are used. If they are too many, the user is asked to give --n.
        length = source.facts.rows or min(default_length(source), longest_run(source, predictor))
        settings = {"length": length, "scale": default_scale(source), "shift": None, "by_group": ""}
    has_lost_times = start.order == "time" and not source.facts.time_name
    if default_order(source) != default_order(start.source) or has_lost_times:
        settings["order"] = default_order(source)
    settings |= {
        all_options()[name].field or name: value for name, value in of_part(options, "experiment").items()
    }
    if "by_group" in options:
        settings["by_group"] = _group_column(options["by_group"], source, progress)
    if "adapt_step" in settings:
        settings.setdefault("adapt", True)
    elif settings.get("adapt") is False:
        settings["adapt_step"] = None
    settings["shift"] = _shift(options, settings.get("shift", start.shift))
    teacher = teacher_of(options, start.teacher_for(source))
    built = start.but(source=source, predictor=predictor, teacher=teacher, **settings)
    if notes:
        report([*notes, *preparation(built)])
    if restart_is_idle(built):
        report(["Restarting can do nothing on shuffled rows, which never drift: add --order file."])
    return built


def _group_column(wanted: str | int | bool, source: Source, progress: Progress | None) -> str:
    """Return the exact name of the column to calibrate by, so that equal experiments are spelled alike."""
    if wanted is True:
        raise Refusal("by_group cannot be True: give a column's name, or an array with a value for each row.")
    if wanted is False or wanted == "":
        return ""
    dataset = (
        distribution_of(source).sample(1, 0)
        if isinstance(source, Known)
        else load(source, progress or Progress())
    )
    return column_to_calibrate(dataset, str(wanted)).name


def _shift(options: Given, current: Shift | None) -> Shift | None:
    """Apply any options for the kind, the trial and the length of a shift to the current one."""
    if shift := _one_of(without(options, "shift_over"), "shift") or current:
        return shift.but(over=options.get("shift_over", current.over if current else 1))
    if "shift_over" in options:
        raise Refusal("--shift-over needs a shift to spread: give one, such as --shift-labels T.")
    return None


def _one_of(options: Given, part: Part) -> Any:
    """Return the shift, lag or laziness that the options ask for, or None. Two of one part are refused."""
    given = of_part(options, part)
    if len(given) > 1:
        raise Refusal(f"{' and '.join(map(flag, given))} exclude each other: keep one.")
    return next((all_options()[name].make(value) for name, value in given.items()), None)


def _same_data(source: Source, other: Source) -> bool:
    """Say whether two sources are so alike that the length, scaling and predictor can be kept."""
    if isinstance(source, Table) and isinstance(other, Table):
        kinds = [(each.sha256, each.features, each.facts.model_outputs) for each in (source, other)]
        return kinds[0] == kinds[1]
    return type(source) is type(other) and source.facts == other.facts


def _source(options: Given, current: Source, progress: Progress, report: Reporter) -> Source:
    name = options.get("data")
    source = current if name is None else BUILT_IN.get(name)
    if source is None or (isinstance(source, Table) and of_part(options, "table")):
        if isinstance(source, Table):
            require_unchanged(source)
        path = existing_file(source.path if isinstance(source, Table) else str(name))
        source, reading = open_table(
            path, import_choices(options, _choices_on_record(path, current)), progress
        )
        report(reading.preview.lines())
        if _same_data(source, current) and current.facts.model in source.facts.models:
            source = with_model(source, current.facts.model)
    if "noise" in options:
        if not isinstance(source, Synthetic):
            raise Refusal("--noise applies only to a built-in synthetic source: leave it out.")
        source = source.with_noise(options["noise"])
    return _drawn(source, options["drawing"]) if "drawing" in options else source


def expanded(name: str | os.PathLike[str]) -> Path:
    """Expand a leading ~. `Path.expanduser` would raise an error on a name such as ~draft.csv."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def existing_file(name: str) -> Path:
    """Return the path of the table with this name, or refuse the name and say what is wrong with it."""
    path = expanded(name)
    try:
        is_file, exists = path.is_file(), path.exists()
    except OSError as error:
        raise Refusal(f"{name!r} cannot be opened ({error.strerror}): check its path.") from None
    if exists and not is_file:
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise Refusal(f"{name!r} is {kind}: give the path of a file that holds a table.")
    if not is_file:
        close = get_close_matches(name, BUILT_IN, n=1)
        mend = (
            f"did you mean {close[0]}?" if close else f"give a table's path or one of {', '.join(BUILT_IN)}."
        )
        raise Refusal(f"{name!r} is neither a file nor a built-in source: {mend}")
    if path.suffix.lower() == ".toml":
        raise Refusal(f"{name!r} is a lesson, not a table or an experiment: open it with `tcmviz {name}`.")
    return path


def _choices_on_record(path: Path, current: Source) -> ImportChoices:
    """Return the current table's choices if this file has the same contents, and else the defaults."""
    if isinstance(current, Table) and digest_of(path) == current.sha256:
        return current.choices
    return ImportChoices()


def import_choices(options: Given, earlier: ImportChoices) -> ImportChoices:
    """Lay the options for reading a table over earlier choices, and forget those that rested on them."""
    given = {name: _as_choice(name, value) for name, value in of_part(options, "table").items()}
    forgotten: dict[str, Any] = {"features": None} if "label" in given else {}
    if given.keys() & {"features", "model_outputs"}:  # Each of these two replaces the other.
        forgotten |= {"features": None, "model_outputs": None, "logits": None, "prediction": None}
        forgotten |= {"versus": None, "model_name": None}
    if given.keys() & {"label", "label_file", "model_outputs", "logits"}:
        forgotten |= {"unlabelled": None, "earlier_rules": False}
    if earlier.features and (taken := {given.get(name) for name in ("subject", "time", "label_time")}):
        forgotten.setdefault(
            "features", tuple(name for name in earlier.features if name not in taken) or None
        )
    return ImportChoices(**asdict(earlier) | forgotten | given)


def _as_choice(name: str, value: Any) -> Any:
    """Convert an option's value. A column or sheet that is given by its number is recorded as text."""
    if name == "label_file":
        return str(expanded(value).absolute())
    if name == "versus":
        models = value if isinstance(value, tuple) else [value]
        return tuple(OtherModel.parse(str(each), Path()) for each in models) or None
    if name == "model_outputs" and isinstance(value, bool):
        return None if value else ()
    if name in ("features", "categorical", "model_outputs", "unlabelled"):
        return tuple(map(str, value if isinstance(value, tuple) else [value]))
    return str(value) if type(value) is int else value


def _drawn(source: Source, drawing: tuple[tuple[float, ...], ...]) -> Source:
    """Return a source of the same kind as `source`, with the shape that `--drawing` gives."""
    if isinstance(source, PlacedPoints):
        return PlacedPoints(tuple(tuple(int(n) if n % 1 == 0 else n for n in row) for row in drawing))  # type: ignore[misc]
    if isinstance(source, DrawnLine):
        return DrawnLine(drawing)
    if isinstance(source, DrawnPlane) and all(len(row) == 3 for row in drawing):
        return DrawnPlane(tuple((x, y, spread) for x, y, spread in drawing))
    raise Refusal(
        "--drawing needs --data drawn-line with a row of heights for each label, drawn-plane with "
        "x₁,x₂,spread for each, or points-line or points-plane with a position and a label for each point."
    )


def _suits(predictor: Predictor, source: Source) -> bool:
    try:
        predictor.check(source.facts)
    except Refusal:
        return False
    return True


def _predictor(options: Given, current: Predictor, source: Source) -> Predictor:
    """Apply the options to the current predictor.

    If its kind lacks one of them, the first kind that has them all and suits the data takes its place.
    """
    own = of_part(options, "parameter")
    needed = [
        name for name, value in own.items() if value is not False or all_options()[name].type is not bool
    ]
    if (named := options.get("predictor")) and named not in PREDICTORS:
        raise Refusal(f"The predictor cannot be {named!r}: choose from {', '.join(PREDICTORS)}.")
    offers = {current.kind: current} | {
        name: kind().replacing(current)
        for name, kind in PREDICTORS.items()
        if name != current.kind and (name == named or _suits(kind(), source))
    }
    fitting = [name for name, offer in offers.items() if {*needed} <= {*offer.parameters()}]
    if not fitting or (named and named not in fitting):
        mend = f"choose --predictor {' or '.join(fitting)}" if fitting else "keep those of one predictor"
        raise Refusal(
            f"The {named or current.kind} predictor does not take {' with '.join(map(flag, needed))}: {mend}."
        )
    predictor = offers[named or fitting[0]]
    taken = {name: value for name, value in own.items() if name in predictor.parameters()}
    return predictor.with_options(taken).but(**of_part(options, "switch"))


def teacher_of(options: Given, current: Teacher | OwnTeacher) -> Teacher | OwnTeacher:
    """Apply any options for the lag and the laziness to the current teacher."""
    if options.get("blind"):
        options = without(options, "ask", "lag_label", "asking")
        current = blinded(current)
    options = without(options, "blind")
    lag, laziness = _one_of(options, "lag"), _one_of(options, "laziness")
    if not of_part(options, "lag", "laziness", "asking"):
        return current
    earlier = current if isinstance(current, Teacher) else IDEAL
    laziness = laziness or earlier.laziness
    for name, value in of_part(options, "asking").items():
        if not hasattr(laziness, field := all_options()[name].field):
            needed = "--ask uncertain or --ask errors" if name == "ask_delta" else "--ask"
            raise Refusal(f"{flag(name)} applies only to a teacher who asks: add {needed}.")
        laziness = laziness.but(**{field: value})
    return Teacher(lag or earlier.lag, laziness)
