"""The functions that `import tcmviz` offers. docs/python.md has examples."""

import os
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from pathlib import Path
from reprlib import repr as brief
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from tcmviz import replay
from tcmviz.analysis.summary import summary_of
from tcmviz.data.sources import BUILT_IN, Arrays
from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_SIGNIFICANCE, Experiment
from tcmviz.limits import require_significance
from tcmviz.options.building import build_experiment, expanded, print_report, teacher_of
from tcmviz.options.keywords import options_from_keywords
from tcmviz.options.names import Options
from tcmviz.progress import Progress
from tcmviz.saved.files import is_experiment_file, load_session, save_session
from tcmviz.session import Session
from tcmviz.teachers.teacher import IDEAL, OwnTeacher
from tcmviz.trace import Trace

FileName = str | os.PathLike[str]
Data = FileName | Experiment | Trace | ArrayLike
LearningFunction = Callable[[int], int | None] | Sequence[int | None]


def run(
    data: Data | None = None,
    y: ArrayLike | None = None,
    *,
    teacher: LearningFunction | None = None,
    **options: object,
) -> Trace:
    """Run an experiment to its last trial. The arguments are those of `make_experiment`.

    >>> trace = run("wave", n=500, k=5, lag=10)
    >>> trace.p_values.shape
    (500, 2)
    """
    return replay.run(make_experiment(data, y, teacher=teacher, **options))


def make_experiment(
    data: Data | None = None,
    y: ArrayLike | None = None,
    *,
    teacher: LearningFunction | None = None,
    **options: object,
) -> Experiment:
    """Check an experiment, without running it.

    `data` is a built-in source's name, a table's path, or objects X whose labels are `y`. It can also be an
    experiment, a trace or a saved experiment's path, which the options then change.

    `options` are the command line's, as in `k_growth=(1, 0.4)` or `by_label=True`.

    `teacher(n)` is the example, from 1, whose label is revealed at the end of trial n, or None. A list of
    those values does as well.
    """
    given = options_from_keywords(options)
    if y is not None:
        experiment = build_experiment(given, source=_arrays(data, y, given))
    elif isinstance(data, str | os.PathLike) and not _is_saved(data):
        # A Path is always a file, even one that is named like a built-in source.
        name = data if isinstance(data, str) else str(_path(data).absolute())
        experiment = build_experiment(replace(given, data=name), report=print_report)
    else:
        experiment = build_experiment(given, _earlier(data), report=print_report)
    return experiment if teacher is None else experiment.but(teacher=_own(teacher, experiment.length, given))


def summary(trace: Trace, delta: float | Iterable[float] = DEFAULT_SIGNIFICANCE) -> dict[str, Any]:
    """What `tcmviz run --json` prints: the counts and the theory at one δ, or at each of a list."""
    if not isinstance(trace, Trace):
        raise Refusal(f"{brief(trace)} is not a trace: give what tcmviz.run returns.")
    levels = [
        _significance(each)
        for each in (delta if np.iterable(delta) and not isinstance(delta, str) else [delta])
    ]
    return summary_of(trace, levels, Progress())


def save(what: Trace | Experiment, path: FileName, *, delta: float = DEFAULT_SIGNIFICANCE) -> None:
    """Write an experiment file, which `load` and `tcmviz FILE` open."""
    save_session(path=_path(path), session=_session(what, delta))


def load(path: FileName) -> Experiment:
    """The experiment in a saved file. Running it gives the p-values that it gave before."""
    return load_session(_path(path)).experiment


def show(what: Trace | Experiment | FileName | None = None, *, delta: float | None = None) -> None:
    """Open the window at the last trial, or as a saved file left it.

    It returns when the window is closed or, if a Qt event loop is running already, at once.
    """
    session = _session(what, delta)
    from tcmviz.gui.startup import create_application

    create_application()
    from tcmviz.gui.scripting import show_window

    show_window(session)


def _path(name: object) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise Refusal(f"{brief(name)} is not a file's name: give a string or a Path.")
    return expanded(name)


def _is_saved(name: FileName) -> bool:
    return name not in BUILT_IN and is_experiment_file(_path(name))


def _earlier(data: Data | None) -> Experiment | None:
    if data is None or isinstance(data, Experiment):
        return data
    if isinstance(data, Trace):
        return data.experiment
    if isinstance(data, str | os.PathLike):
        return load(data)
    raise Refusal("The objects have no labels: give them as y, as in run(X, y).")


def _arrays(objects: Data | None, labels: ArrayLike, given: Options) -> Arrays:
    from tcmviz.data.tables.arrays import dataset_from_arrays

    if objects is None or isinstance(objects, str | os.PathLike | Experiment | Trace):
        raise Refusal(
            "y goes only with an array of objects: give run(X, y), or name each option, as in n=500."
        )
    if given.noise is not None or given.drawing is not None:
        raise Refusal("noise and drawing apply only to a built-in source: leave them out.")
    return Arrays(dataset_from_arrays(objects, labels))


def _own(teacher: LearningFunction, length: int, given: Options) -> OwnTeacher:
    if teacher_of(given, IDEAL) is not IDEAL:
        raise Refusal("teacher= decides when every label comes: leave out lag, every and their like.")
    if callable(teacher):
        return OwnTeacher.from_function(teacher, length)
    if not isinstance(teacher, list | tuple | range | np.ndarray):
        raise Refusal(f"teacher cannot be {brief(teacher)}: give a function of the trial, or a list.")
    values = [*teacher[:length], *[None] * (length - len(teacher))]
    return OwnTeacher.from_function(lambda trial: values[trial - 1], length)


def _significance(delta: object) -> float:
    if not isinstance(delta, Real):
        raise Refusal(f"δ cannot be {brief(delta)}: give a share between 0 and 1, such as 0.05.")
    require_significance(float(delta))
    return float(delta)


def _session(what: Trace | Experiment | FileName | None, delta: float | None) -> Session:
    if isinstance(what, str | os.PathLike) and _is_saved(what):
        session = load_session(_path(what))
    else:
        experiment = make_experiment(what)
        session = Session(experiment, trial=experiment.length)
    return session if delta is None else replace(session, significance=_significance(delta))
