"""From options to an experiment."""

import os
import re
import sys
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from tcmviz.captions import preparation
from tcmviz.data.loading import digest_of, open_table, require_unchanged
from tcmviz.data.sources import BUILT_IN, DrawnLine, DrawnPlane, Source, Synthetic, Table
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.errors import Refusal
from tcmviz.experiment import (
    Experiment,
    Predictor,
    Shift,
    default_length,
    default_predictor,
    default_scale,
)
from tcmviz.options.names import TABLE_OPTIONS, Options, flag
from tcmviz.progress import Progress
from tcmviz.schedules import Schedule
from tcmviz.teachers.lags import FixedLag, GrowingLag, RandomLag
from tcmviz.teachers.laziness import (
    ByChance,
    Every,
    Geometric,
    Laziness,
    Power,
    Root,
    RootOverLog,
    StopsAfter,
)
from tcmviz.teachers.teacher import IDEAL, OwnTeacher, Teacher

Reporter = Callable[[list[str]], None]


def print_report(lines: list[str]) -> None:
    print(*lines, sep="\n", file=sys.stderr)


def build_experiment(
    options: Options,
    base: Experiment | None = None,
    *,
    source: Source | None = None,
    progress: Progress | None = None,
    report: Reporter = lambda lines: None,
) -> Experiment:
    """Options laid over `base`, or over the defaults. `report` hears what was understood of a table."""
    start = base or Experiment()
    teacher = teacher_of(options, start.teacher)  # First, so that a slip is refused before a long read.
    notes: list[str] = []
    source = source or _source(options, start.source, progress or Progress(), notes.extend)
    if not isinstance(source, Table) and (misplaced := _given(options, *TABLE_OPTIONS)):
        raise Refusal(f"{flag(next(iter(misplaced)))} applies only to a table: leave it out, or name a file.")
    if base is None or not _same_data(source, base.source):
        predictor = start.predictor.but(kind=default_predictor(source), interleaved=False)
        settings = {"length": default_length(source), "scale": default_scale(source), "shift": None}
    else:
        predictor, settings = base.predictor, {}
    shift = _one_of(
        options, shift_objects=lambda at: Shift("objects", at), shift_labels=lambda at: Shift("labels", at)
    )
    given = {"length": options.n, "seed": options.seed, "order": options.order, "scale": options.scale}
    settings |= {name: value for name, value in {**given, "shift": shift}.items() if value is not None}
    built = start.but(source=source, predictor=_predictor(options, predictor), teacher=teacher, **settings)
    if notes:
        report([*notes, *preparation(built)])
    return built


def _given(options: Options, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _one_of(options: Options, **makers: Callable[[Any], Any]) -> Any:
    """What the one option given among these makes, or None."""
    given = _given(options, *makers)
    if len(given) > 1:
        raise Refusal(f"{' and '.join(map(flag, given))} exclude each other: keep one.")
    return next((makers[name](value) for name, value in given.items()), None)


def _same_data(source: Source, other: Source) -> bool:
    if isinstance(source, Table) and isinstance(other, Table):
        return source.sha256 == other.sha256 and source.features == other.features
    return type(source) is type(other) and source.facts == other.facts


def _source(options: Options, current: Source, progress: Progress, report: Reporter) -> Source:
    name = options.data
    source = current if name is None else BUILT_IN.get(name)
    if source is None or (isinstance(source, Table) and _given(options, *TABLE_OPTIONS)):
        if isinstance(source, Table):
            require_unchanged(source)
        path = existing_file(source.path if isinstance(source, Table) else str(name))
        source, reading = open_table(
            path, import_choices(options, _choices_on_record(path, current)), progress
        )
        report(reading.preview.lines())
    if options.noise is not None:
        if not isinstance(source, Synthetic):
            raise Refusal("--noise applies only to a built-in synthetic source: leave it out.")
        source = Synthetic(source.name, options.noise)
    return source if options.drawing is None else _drawn(source, options.drawing)


def expanded(name: str | os.PathLike[str]) -> Path:
    """Path's own method raises on a name such as ~draft.csv."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def existing_file(name: str) -> Path:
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
    return path


def _choices_on_record(path: Path, current: Source) -> ImportChoices:
    """A table that has only moved is read as it was before."""
    if isinstance(current, Table) and digest_of(path) == current.sha256:
        return current.choices
    return ImportChoices()


def import_choices(options: Options, earlier: ImportChoices) -> ImportChoices:
    given = _given(options, *TABLE_OPTIONS)
    if "label" in given:
        given = {"features": None, **given, "label": str(options.label)}
    if options.features is not None:
        given["features"] = tuple(map(str, options.features))
    if "sheet" in given:
        given["sheet"] = str(options.sheet)
    if "keep_case" in given:
        given["merge_case"] = not given.pop("keep_case")
    return ImportChoices(**{**asdict(earlier), **given})


def _drawn(source: Source, drawing: tuple[tuple[float, ...], ...]) -> Source:
    if isinstance(source, DrawnLine):
        return DrawnLine(drawing)
    if isinstance(source, DrawnPlane) and all(len(row) == 3 for row in drawing):
        return DrawnPlane(tuple((x, y, spread) for x, y, spread in drawing))
    raise Refusal(
        "--drawing needs --data drawn-line with a row of heights for each label, "
        "or --data drawn-plane with x₁,x₂,spread for each."
    )


def _predictor(options: Options, current: Predictor) -> Predictor:
    implied = "universal" if options.k_growth is not None or options.interleave else current.kind
    kind = options.predictor or implied
    schedule = _one_of(options, k=Schedule.constant, k_growth=_growing)
    if kind != "universal" and (options.k_growth is not None or options.interleave):
        raise Refusal(
            "--k-growth and --interleave apply only to --predictor universal: choose it, or drop them."
        )
    if kind == "bayes" and schedule:
        raise Refusal("The Bayes predictor has no neighbours: leave --k out.")
    changes = _given(options, "by_label", "deterministic")
    if options.interleave is not None:
        changes["interleaved"] = options.interleave
    if schedule:
        changes |= {"neighbours": options.k} if kind == "ratio" else {"schedule": schedule}
    return current.but(kind=kind, **changes)


def _growing(numbers: tuple[float, ...]) -> Schedule:
    if len(numbers) not in (2, 3):
        raise Refusal("--k-growth takes C,A or C,A,B for K = C·n^A·(ln n)^B, such as 1,0.4.")
    return Schedule(*map(float, numbers))


def teacher_of(options: Options, current: Teacher | OwnTeacher) -> Teacher | OwnTeacher:
    lag = _one_of(options, lag=FixedLag, lag_growth=GrowingLag, lag_random=RandomLag)
    laziness = _one_of(options, every=Every, probability=ByChance, sparse=_sparse, stop_after=StopsAfter)
    if lag is None and laziness is None:
        return current
    earlier = current if isinstance(current, Teacher) else IDEAL
    return Teacher(lag or earlier.lag, laziness or earlier.laziness)


def _sparse(formula: str) -> Laziness:
    text = re.sub(r"[\s()]", "", formula).replace("**", "^").replace("√", "sqrt").replace("log", "ln").lower()
    number = r"(\d+\.?\d*)"
    if power := re.fullmatch(rf"k\^{number}", text):
        return Power(float(power[1]))
    if geometric := re.fullmatch(rf"{number}\^k", text):
        return Geometric(float(geometric[1]))
    if text in ("expsqrtk", "expsqrtk/lnk"):
        return Root() if text == "expsqrtk" else RootOverLog()
    raise Refusal(
        f"--sparse cannot be {formula!r}: give k^A, C^k, exp(sqrt(k)) or exp(sqrt(k)/ln(k)), such as k^2."
    )
