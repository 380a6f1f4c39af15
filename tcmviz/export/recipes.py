"""The command, and the Python, that repeat a run."""

import csv
import io
import shlex
from pprint import pformat
from typing import Any

import msgspec

from tcmviz.data.dataset import Dataset
from tcmviz.data.sources import Arrays
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.options.names import Options, flag
from tcmviz.options.recovering import nameable_options, options_of
from tcmviz.teachers.teacher import OwnTeacher

MOST_SPELLED_NUMBERS = 200_000
_LINE_LENGTH = 88
_SEPARATOR_WORDS = {"\t": "tab", " ": "space"}


def as_command(experiment: Experiment, significance: float) -> str:
    """Quoted for a POSIX shell."""
    options = {**_given(options_of(experiment)), "delta": float(significance)}
    words = [word for name, value in options.items() for word in _words(name, value)]
    return shlex.join(["tcmviz", "run", *words])


def as_python(experiment: Experiment, significance: float) -> str:
    """A script that leaves the run in `trace`. Arrays and a learning function are spelled out in it."""
    options, source, teacher = _given(nameable_options(experiment)), experiment.source, experiment.teacher
    values: dict[str, list[Any]] = _spelled(source.dataset) if isinstance(source, Arrays) else {}
    arguments = list(values) or [repr(options.pop("data"))]
    arguments += [f"{name}={value!r}" for name, value in options.items()]
    if isinstance(teacher, OwnTeacher):
        _require_few(len(teacher.values))
        values["revealed"] = [example or None for example in teacher.values]
        arguments.append("teacher=revealed")
    lines = [f"{name} = {pformat(value, width=_LINE_LENGTH, compact=True)}" for name, value in values.items()]
    lines += [_call("trace = tcmviz.run", arguments), f"print(tcmviz.summary(trace, {float(significance)}))"]
    return "\n".join(["import tcmviz", "", *lines, ""])


def _given(options: Options) -> dict[str, Any]:
    """As plain Python values: a dragged drawing holds numpy's, whose `repr` would not run."""
    given: dict[str, Any] = msgspec.to_builtins(options, enc_hook=lambda number: number.item())
    return given


def _words(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    text = _text(name, value)
    return [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]


def _text(name: str, value: Any) -> str:
    """The inverse of each option's reader in cli/arguments.py."""
    if name == "drawing":
        return ";".join(",".join(map(str, row)) for row in value)
    if name == "separator":
        return _SEPARATOR_WORDS.get(value, str(value))
    if isinstance(value, tuple):
        line = io.StringIO()
        csv.writer(line).writerow(value)
        return line.getvalue().removesuffix("\r\n")
    return str(value)


def _spelled(dataset: Dataset) -> dict[str, list[Any]]:
    _require_few(dataset.objects.size)
    side = dataset.image_side
    objects = dataset.objects.reshape(-1, side, side) if side else dataset.objects
    return {"X": objects.tolist(), "y": [dataset.label_names[label] for label in dataset.labels]}


def _require_few(numbers: int) -> None:
    if numbers > MOST_SPELLED_NUMBERS:
        raise Refusal(
            f"The run was given {numbers:,} numbers from Python, and a script spells out at most "
            f"{MOST_SPELLED_NUMBERS:,}: keep the code that made them."
        )


def _call(start: str, arguments: list[str]) -> str:
    line = f"{start}({', '.join(arguments)})"
    if len(line) <= _LINE_LENGTH:
        return line
    return "\n".join([f"{start}(", *(f"    {argument}," for argument in arguments), ")"])
