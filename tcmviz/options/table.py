"""Every option, once. The flags, Python keywords, lesson keys and "Copy as command" all come from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import UnionType
from typing import Annotated, Any, Literal, TypedDict, Union, get_args, get_origin, get_type_hints

from tcmviz.data.sources import BUILT_IN
from tcmviz.experiment import Order, Scale, Shift
from tcmviz.predictors.fixed.scores import Score
from tcmviz.predictors.probabilistic import ModelName
from tcmviz.predictors.schedules import Schedule
from tcmviz.teachers.lags import FixedLag, GrowingLag, RandomLag
from tcmviz.teachers.laziness import ByChance, Every, StopsAfter, sparse_laziness

Part = Literal["source", "experiment", "shift", "table", "kind", "parameter", "switch", "lag", "laziness"]
"""What an option sets. Every predictor has each switch. One shift, lag or laziness excludes the rest."""


@dataclass(frozen=True)
class Option:
    part: Part
    help: str
    metavar: str | None = None
    field: str = ""
    """The experiment's field, if it has another name than the option."""
    make: Any = None
    """From the option's value to its shift, lag or laziness."""


class Options(TypedDict, total=False):
    """One that is left out leaves its setting as it is."""

    noise: Annotated[float, Option("source", "a synthetic source's overlap or noise", "X")]
    drawing: Annotated[Sequence[Sequence[float]], Option("source", "a drawn source, as a,b,c;d,e,f", "ROWS")]
    n: Annotated[int, Option("experiment", "how many examples (5,000, or all of a table)", field="length")]
    seed: Annotated[int, Option("experiment", "decides every random number (0)")]
    order: Annotated[Order, Option("experiment", "sorted means by label (shuffled, or time with --time)")]
    scale: Annotated[Scale, Option("experiment", "standard for tables, none for images and synthetic data")]
    shift_objects: Annotated[
        int, Option("shift", "move the objects from trial T on", "T", make=partial(Shift, "objects"))
    ]
    shift_labels: Annotated[
        int, Option("shift", "turn each label into the next from T on", "T", make=partial(Shift, "labels"))
    ]

    label: Annotated[str | int, Option("table", "the label column, by name or by number from 1", "COLUMN")]
    label_file: Annotated[
        str, Option("table", "a second file with the labels, joined by an identifier or by position", "FILE")
    ]
    unlabelled: Annotated[
        Sequence[str | int] | str | int,
        Option("table", "a value, such as -1, that means no label yet", "VALUE"),
    ]
    features: Annotated[
        Sequence[str | int] | str, Option("table", "columns, or patterns such as 'x*'", "A,B")
    ]
    categorical: Annotated[Sequence[str | int] | str, Option("table", "columns to read as categories", "A,B")]
    model_outputs: Annotated[
        Sequence[str | int] | str | bool,
        Option("table", "columns, or a pattern such as 'p_*', of a trained model's held-out outputs", "A,B"),
    ]
    logits: Annotated[bool, Option("table", "whether the outputs need a softmax")]
    prediction: Annotated[str | int, Option("table", "the label that the model itself predicted", "COLUMN")]
    identifier: Annotated[
        str | int, Option("table", "what names each row, and joins the label file", "COLUMN")
    ]
    subject: Annotated[
        str | int | bool, Option("table", "use one random row of each of its values", "COLUMN")
    ]
    time: Annotated[str | int | bool, Option("table", "when each row came; the run follows it", "COLUMN")]
    label_time: Annotated[str | int, Option("table", "when each label came, or blank for never", "COLUMN")]
    day_first: Annotated[bool, Option("table", "whether 01/02/2024 is in February")]
    header: Annotated[bool, Option("table", "whether the first row names the columns")]
    separator: Annotated[str, Option("table", "one character, 'tab' or 'space'", "S")]
    decimal: Annotated[str, Option("table", "'.' or ','", "MARK")]
    encoding: Annotated[str, Option("table", "a text's encoding, such as utf-8 or cp1252", "NAME")]
    sheet: Annotated[str | int, Option("table", "a workbook's sheet", "NAME")]
    keep_case: Annotated[bool, Option("table", "keep labels such as Yes and yes apart")]
    images: Annotated[bool, Option("table", "whether rows are square pictures")]
    earlier_rules: Annotated[bool, Option("table", "read it as 0.2.0 did, which its saved experiments do")]

    predictor: Annotated[str, Option("kind", "the strangeness measure (by the data's shape)")]
    k: Annotated[int, Option("parameter", "a constant K, or the ratio predictor's k")]
    k_growth: Annotated[
        Sequence[float] | Schedule, Option("parameter", "K = C·n^A·(ln n)^B (1,0.4)", "C,A[,B]")
    ]
    interleave: Annotated[bool, Option("parameter", "fold 2 to 8 features on a line, as the paper does")]
    model: Annotated[
        ModelName | Any, Option("parameter", "the inductive TCM on this model; in Python, on any estimator")
    ]
    train: Annotated[int, Option("parameter", "fit the model first when M labels are known (50)", "M")]
    refit: Annotated[
        float | bool,
        Option("parameter", "again when they have grown G-fold (2); or never: split conformal", "G"),
    ]
    score: Annotated[Score, Option("parameter", "from probabilities to strangeness (lac; for bayes, paper)")]
    restart: Annotated[bool, Option("switch", "forget every example when the martingale raises its alarm")]
    by_label: Annotated[bool, Option("switch", "the label-conditional TCM")]
    deterministic: Annotated[bool, Option("switch", "no smoothing")]

    lag: Annotated[int, Option("lag", "each label comes L trials late", "L", make=FixedLag)]
    lag_growth: Annotated[float, Option("lag", "label n comes R·n trials late", "R", make=GrowingLag)]
    lag_random: Annotated[int, Option("lag", "each label comes 0 to L trials late", "L", make=RandomLag)]
    every: Annotated[int, Option("laziness", "only every K-th label comes", "K", make=Every)]
    probability: Annotated[float, Option("laziness", "each comes with probability P", "P", make=ByChance)]
    sparse: Annotated[
        str,
        Option(
            "laziness",
            "labels only at k^A, C^k, exp(sqrt(k)) or exp(sqrt(k)/ln(k))",
            "FORMULA",
            make=sparse_laziness,
        ),
    ]
    stop_after: Annotated[int, Option("laziness", "only the first M labels come", "M", make=StopsAfter)]


class _WithData(TypedDict, total=False):
    """In Python the data comes first, and unnamed."""

    data: Annotated[str, Option("source", f"a table, or one of: {', '.join(BUILT_IN)}", "NAME|PATH")]


Given = Mapping[str, Any]
"""Checked values for some of the options, with tuples for lists."""

_HINTS = get_type_hints(_WithData, include_extras=True) | get_type_hints(Options, include_extras=True)
OPTIONS: dict[str, Option] = {name: get_args(hint)[1] for name, hint in _HINTS.items()}
TYPES: dict[str, Any] = {name: get_args(hint)[0] for name, hint in _HINTS.items()}


def alternatives(kind: Any) -> tuple[Any, ...]:
    """The types of a union, the usual one first."""
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def of_part(options: Given, *parts: Part) -> dict[str, Any]:
    return {name: value for name, value in options.items() if OPTIONS[name].part in parts}


def without(options: Given, *names_or_parts: str) -> dict[str, Any]:
    return {
        name: value for name, value in options.items() if not {name, OPTIONS[name].part} & {*names_or_parts}
    }


def keyword_help() -> str:
    return "\n".join(f"{name}\n    {each.help}" for name, each in without(OPTIONS, "data").items())


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
