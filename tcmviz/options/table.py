"""The table of all options. The flags, Python keywords, lesson keys and "Copy as command" come from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from tcmviz.data.shifts import SHIFT_NAMES, Shift, ShiftKind
from tcmviz.data.sources import BUILT_IN
from tcmviz.experiment import Order, Scale
from tcmviz.predictors.base import SWITCHES, Predictor
from tcmviz.predictors.registry import PREDICTORS
from tcmviz.support.value import Parameter, declared_by
from tcmviz.teachers.laziness import sparse_laziness
from tcmviz.teachers.looking import asking_laziness, label_lag
from tcmviz.teachers.teacher import Lag, Laziness

Part = Literal[
    "source", "experiment", "shift", "table", "kind", "parameter", "switch", "lag", "laziness", "asking"
]
"""The part of an experiment that an option sets.

"kind" is the kind of predictor, a "parameter" belongs to some kinds, and a "switch" belongs to all. At most
one option may be given for each of "shift", "lag" and "laziness", though `shift_over` goes with any shift.
"asking" adjusts a laziness that looks.
"""


@dataclass(frozen=True)
class Option:
    part: Part
    type: Any
    help: str
    metavar: str | None = None
    field: str = ""
    """The experiment's field, if it has another name than the option."""
    make: Any = None
    """The function that makes a shift, lag or laziness from the option's value."""


SHIFT_OPTIONS: dict[ShiftKind, tuple[str, str]] = {
    "covariate": ("covariate_shift", "synthetic objects crowd where errors are likely; P(y | x) stays"),
    "prior": ("prior_shift", "the odds of the hardest synthetic label rise tenfold; P(x | y) stays"),
    "labels": ("shift_labels", "each label turns into the next; P(x) stays"),
    "objects": ("shift_objects", "every feature is one standard deviation higher"),
}
"""The option of each kind of shift, and its effect in words."""

# An option that is left out leaves its setting as it is.
_OPTIONS = {
    "data": Option("source", str, f"a table, or one of: {', '.join(BUILT_IN)}", "NAME|PATH"),
    "noise": Option("source", float, "a synthetic source's overlap or noise", "X"),
    "drawing": Option("source", Sequence[Sequence[float]], "a drawn source, as a,b,c;d,e,f", "ROWS"),
    "use_model": Option("source", str, "which of several models' outputs to run (the first)", "NAME"),
    "n": Option("experiment", int, "how many examples (5,000, or all of a table)", field="length"),
    "seed": Option("experiment", int, "decides every random number (0)"),
    "order": Option("experiment", Order, "sorted means by label (shuffled, or time with --time)"),
    "scale": Option("experiment", Scale, "standard for tables, none for images and synthetic data"),
    "by_group": Option(
        "experiment", str | int | bool, "calibrate each group of this column: each then errs at δ", "COLUMN"
    ),
    "adapt": Option("experiment", bool, "move the level after each label, to keep errors near δ under drift"),
    "adapt_step": Option("experiment", float, "its step γ (0.005, or 0.5/L past a lag L of 100)", "G"),
    **{
        name: Option(
            "shift", int, f"{SHIFT_NAMES[kind]}: from trial T on, {effect}", "T", make=partial(Shift, kind)
        )
        for kind, (name, effect) in SHIFT_OPTIONS.items()
    },
    "shift_over": Option("shift", int, "spread the shift over W trials (1)", "W"),
    "label": Option("table", str | int, "the label column, by name or by number from 1", "COLUMN"),
    "label_file": Option(
        "table", str, "a second file with the labels, joined by an identifier or by position", "FILE"
    ),
    "unlabelled": Option(
        "table", Sequence[str | int] | str | int, "a value, such as -1, that means no label yet", "VALUE"
    ),
    "features": Option("table", Sequence[str | int] | str, 'columns, or patterns such as "x*"', "A,B"),
    "categorical": Option("table", Sequence[str | int] | str, "columns to read as categories", "A,B"),
    "model_outputs": Option(
        "table",
        Sequence[str | int] | str | bool,
        'columns, or a pattern such as "p_*", of the held-out outputs of a trained model',
        "A,B",
    ),
    "logits": Option("table", bool, "whether the outputs need a softmax"),
    "versus": Option(
        "table",
        Sequence[str | int] | str,
        'other models for the same rows: files, or patterns such as "b_*", each perhaps after NAME=',
        "A,B",
    ),
    "model_name": Option("table", str, "what to call the first model, beside those of --versus", "NAME"),
    "prediction": Option("table", str | int, "the label that the model itself predicted", "COLUMN"),
    "identifier": Option("table", str | int, "what names each row, and joins the label file", "COLUMN"),
    "subject": Option("table", str | int | bool, "use one random row of each of its values", "COLUMN"),
    "time": Option("table", str | int | bool, "when each row came; the run follows it", "COLUMN"),
    "label_time": Option("table", str | int, "when each label came, or blank for never", "COLUMN"),
    "day_first": Option("table", bool, "whether 01/02/2024 is in February"),
    "header": Option("table", bool, "whether the first row names the columns"),
    "separator": Option("table", str, "one character, 'tab' or 'space'", "S"),
    "decimal": Option("table", str, "'.' or ','", "MARK"),
    "encoding": Option("table", str, "a text's encoding, such as utf-8 or cp1252", "NAME"),
    "sheet": Option("table", str | int, "a workbook's sheet", "NAME"),
    "keep_case": Option("table", bool, "keep labels such as Yes and yes apart"),
    "images": Option("table", bool, "whether rows are square pictures"),
    "earlier_rules": Option("table", bool, "read it as 0.2.0 did, which its saved experiments do"),
    "predictor": Option("kind", str, "the strangeness measure (by the data's shape)"),
    "sparse": Option(
        "laziness",
        str,
        "labels only at k^A, C^k, exp(sqrt(k)) or exp(sqrt(k)/ln(k))",
        "FORMULA",
        make=sparse_laziness,
    ),
    "ask": Option(
        "laziness", str, "only these labels: uncertain, errors or label=NAME", "WHICH", make=asking_laziness
    ),
    "ask_delta": Option("asking", float, "the level of the regions that it sees (5%)", "D", field="delta"),
    "ask_besides": Option("asking", float, "and this share of the others, at random", "P", field="besides"),
    "lag_label": Option("lag", str, "only this label comes L trials late", "NAME=L", make=label_lag),
    "blind": Option("asking", bool, "set --ask and --lag-label aside, to try a teacher who does not look"),
}


Given = Mapping[str, Any]
"""The options that a user has given, with their checked values. Lists are held as tuples."""


def all_options() -> dict[str, Option]:
    """Return every option by its name: those above, and those that predictors and teachers declare."""
    return _all_options(tuple(PREDICTORS.values()))


@cache
def _all_options(predictors: tuple[type[Predictor], ...]) -> dict[str, Option]:
    options = dict(_OPTIONS)

    def add(name: str, part: Part, parameter: Parameter, make: Any = None) -> None:
        """Add an option. Kinds that use the same name share it, and each adds its explanation."""
        option = options.get(name, Option(part, parameter.type, "", parameter.metavar, make=make))
        if parameter.explanation not in option.help:
            options[name] = replace(option, help=f"{option.help} {parameter.explanation}".strip())

    for kind in predictors:
        for name, parameter in kind.parameters().items():
            add(name, "parameter", parameter)
    for name, parameter in SWITCHES.items():
        add(name, "switch", parameter)
    habits: dict[Part, Any] = {"lag": Lag, "laziness": Laziness}
    for part, union in habits.items():
        for habit in get_args(union):
            if habit.option:
                (parameter,) = declared_by(habit).values()
                add(habit.option, part, parameter, habit)
    return options


def alternatives(kind: Any) -> tuple[Any, ...]:
    """Return the types that a union allows, with the usual one first. Any other type comes back alone."""
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def of_part(options: Given, *parts: Part) -> dict[str, Any]:
    return {name: value for name, value in options.items() if all_options()[name].part in parts}


def without(options: Given, *names_or_parts: str) -> dict[str, Any]:
    """Return the options without those that have one of these names, or set one of these parts."""
    return {
        name: value
        for name, value in options.items()
        if not {name, all_options()[name].part} & {*names_or_parts}
    }


def keyword_help() -> str:
    """List the options in the form of a docstring's parameters."""
    return "\n".join(f"{name}\n    {each.help}" for name, each in without(all_options(), "data").items())


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
