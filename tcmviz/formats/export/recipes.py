"""Write the shell command, or the Python script, that repeats a run."""

import math
import shutil
import sys
from os.path import commonprefix
from pathlib import Path
from pprint import pformat
from typing import Any, NamedTuple

from tcmviz.analysis.groups import groups_of
from tcmviz.data.dataset import Dataset
from tcmviz.data.groups import MISSING
from tcmviz.data.loading import load
from tcmviz.data.sources import BUILT_IN, Arrays, Table
from tcmviz.engine.stream import stream_of
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.options.recovering import nameable_options, options_of
from tcmviz.options.values import as_words, for_shell, is_windows
from tcmviz.support.progress import Progress
from tcmviz.teachers.teacher import OwnTeacher

MOST_SPELLED_NUMBERS = 200_000
_LINE_LENGTH = 88
_MOST_NAMES = 8
_LONGEST_FOR_CMD, _LONGEST_FOR_POSIX = 8_191, 50_000


def as_command(experiment: Experiment, delta: float, group: str = "") -> str:
    """Return a `tcmviz run` command, quoted for cmd on Windows and for a POSIX shell elsewhere.

    `group` is the column, if any, by which the user has asked to see the errors.
    """
    words = as_words({**options_of(experiment), **_delta_and_group(delta, group)})
    # Someone who starts tcmviz with launch.py has no `tcmviz` command on their path.
    program = ["tcmviz"] if shutil.which("tcmviz") else [sys.executable, "-P", "-m", "tcmviz"]
    command = for_shell([*program, "run", *words])
    if len(command) > (_LONGEST_FOR_CMD if is_windows() else _LONGEST_FOR_POSIX):
        raise Refusal(
            f"The command would have {len(command):,} characters, too many for a shell: "
            "save the experiment and give its file to `tcmviz run`, or copy as Python."
        )
    return command


def _delta_and_group(delta: float, group: str) -> dict[str, Any]:
    return {"delta": float(delta)} | ({"group": group} if group else {})


class Instructions(NamedTuple):
    words: str
    code: str = ""


def repeating_report(experiment: Experiment, delta: float, group: str = "") -> Instructions:
    """Say how to write a report again. Files are named without their folders, and no data is spelled out."""
    view = _delta_and_group(delta, group)
    try:
        options = dict(nameable_options(experiment))
    except Refusal:
        return Instructions(
            "This run used a model or a measure written in Python. Run the same script again."
        )
    if isinstance(experiment.source, Table):
        options |= _files_without_folders(experiment.source) | _outputs_by_pattern(experiment.source)
    if isinstance(experiment.source, Arrays) or isinstance(experiment.teacher, OwnTeacher):
        run = _call("trace = tcmviz.run", ["...", *_keywords(options)])
        report = _call("trace.report", ['"report.html"', *_keywords(view)])
        same = "the same data, with the keywords that name its columns, or the same teacher"
        return Instructions(f"In Python, put {same} in place of the dots.", f"{run}\n{report}")
    where = ", in the folder that holds the data" if isinstance(experiment.source, Table) else ""
    command = for_shell(["tcmviz", "report", *as_words(options | view), "-o", "report.html"])
    return Instructions(f"With tcmviz installed, run this{where}.", command)


def _files_without_folders(table: Table) -> dict[str, Any]:
    """Return the options that name a table's files, as if they were all in the present folder."""
    own = Path(table.path).name
    files: dict[str, Any] = {"data": f"./{own}" if own in BUILT_IN else own}
    if table.label_path:
        files["label_file"] = table.label_path.name
    for other in table.choices.versus or ():
        # Models' outputs often have one file name, each in a folder named after its model.
        file = Path(other.file).name
        where = other.columns or (f"{other.name}/{file}" if file == own else file)
        files["versus"] = (*files.get("versus", ()), f"{other.name}={where}")
    return files


def _outputs_by_pattern(table: Table) -> dict[str, Any]:
    """Return a pattern in place of a long list of output columns, if one picks just those, in their order."""
    names = table.choices.model_outputs or ()
    if len(names) <= _MOST_NAMES or not (origin := load(table, Progress()).origin):
        return {}
    start = commonprefix(names)  # noqa: RUF071 (these are no paths)
    fitting = tuple(each for each in origin.header if each.casefold().startswith(start.casefold()))
    is_plain = {"*", "?"}.isdisjoint(start) and f"{start}*" not in origin.header
    return {"model_outputs": (f"{start}*",)} if is_plain and fitting == names else {}


def _keywords(options: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in options.items()]


def as_python(experiment: Experiment, delta: float, group: str = "") -> str:
    """Return a script that leaves the run in `trace`. Arrays and a learning function are spelled out."""
    options, source, teacher = dict(nameable_options(experiment)), experiment.source, experiment.teacher
    dataset = load(source, Progress()) if isinstance(source, Arrays) else None
    values: dict[str, Any] = {}
    if dataset is None:
        arguments = [repr(options.pop("data"))]
    elif dataset.times is None:
        values = _spelled(dataset)
        arguments = [name if "X" in values else f"{name}={name}" for name in values]
    else:
        values["columns"], roles = _spelled_log(dataset)
        arguments = ["pandas.DataFrame(columns)", *_keywords(roles)]
        options |= {"order": experiment.order, "scale": experiment.scale}
    asked = f", group={group!r}" if group else ""
    if isinstance(source, Arrays):  # The arrays that are spelled out have no named columns.
        if options.pop("by_group", None):
            values["calibrated"] = _spelled_groups(experiment, experiment.by_group)
            arguments.append("by_group=calibrated")
        if group:
            values["groups"], asked = _spelled_groups(experiment, group), ", group=groups"
    arguments += _keywords(options)
    if isinstance(teacher, OwnTeacher):
        _require_few(len(teacher.values))
        values["revealed"] = [example or None for example in teacher.values]
        arguments.append("teacher=revealed")
    lines = [
        f"{name} = {pformat(value, width=_LINE_LENGTH, compact=True, sort_dicts=False)}"
        for name, value in values.items()
    ]
    if dataset and dataset.predictability is not None:
        lines.append("# The success curves are estimates unless you give posterior= again.")
    lines += [
        _call("trace = tcmviz.run", arguments),
        f"print(tcmviz.summary(trace, {float(delta)}{asked}))",
    ]
    imports = ["import pandas", "import tcmviz"] if "columns" in values else ["import tcmviz"]
    return "\n".join([*imports, "", *lines, ""])


def _spelled(dataset: Dataset) -> dict[str, list[Any]]:
    _require_few(dataset.objects.size)
    side = dataset.image_side
    objects = dataset.objects.reshape(-1, side, side) if side else dataset.objects
    labels = [dataset.label_names[label] for label in dataset.labels]
    return {"model_outputs" if dataset.model_outputs else "X": objects.tolist(), "y": labels}


def _spelled_log(dataset: Dataset) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """Return the columns of a source with times, which arrays cannot give, and the options that read them."""
    assert dataset.times is not None
    _require_few(dataset.objects.size)
    if dataset.model_outputs:
        names = [f"p_{name}" for name in dataset.label_names]
    else:
        names = [f"x{number}" for number in range(1, len(dataset.feature_names) + 1)]
    columns = dict(zip(names, dataset.objects.T.tolist(), strict=True))
    columns |= {"y": [dataset.label_names[label] for label in dataset.labels], "time": dataset.times.tolist()}
    roles: dict[str, Any] = {"label": "y", "time": "time"}
    roles |= {"model_outputs": "p_*"} if dataset.model_outputs else {"model_outputs": False, "features": "x*"}
    if dataset.label_times is not None:
        columns["label_time"] = [None if math.isnan(time) else time for time in dataset.label_times.tolist()]
        roles["label_time"] = "label_time"
    return columns, roles


def _spelled_groups(experiment: Experiment, column: str) -> list[str | None]:
    """Name the group of each labelled row. A blank, or a row that the run does not reach, has None."""
    stream = stream_of(experiment, Progress())
    groups = groups_of(stream, column)
    names = [None if name == MISSING else name for name in groups.names]
    by_row = dict(zip(stream.rows.tolist(), groups.of_example.tolist(), strict=True))
    return [names[by_row[row]] if row in by_row else None for row in stream.dataset.rows.tolist()]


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
