"""The functions that `import tcmviz` offers."""

import inspect
import os
import warnings
from collections.abc import Iterable
from functools import partial
from numbers import Real
from pathlib import Path
from reprlib import repr as brief
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from tcmviz.analysis.calibration.run_checks import RunChecks
from tcmviz.analysis.calibration.verdict import Verdict
from tcmviz.analysis.groups import groups_of
from tcmviz.analysis.predictions import Predictions, predict_new
from tcmviz.analysis.summary import summary_of
from tcmviz.data.groups import Groups
from tcmviz.data.sources import BUILT_IN
from tcmviz.engine import online
from tcmviz.engine.trace import Trace
from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_DELTA, Experiment
from tcmviz.formats.saved.files import is_experiment_file, load_session, save_session
from tcmviz.formats.saved.rereading import with_tables_read_again
from tcmviz.formats.session import Session
from tcmviz.notebook import results as notebook
from tcmviz.options.building import build_experiment, expanded, print_report
from tcmviz.options.objects import (
    COLUMN_OPTIONS,
    NOT_ARRAYS,
    LearningFunction,
    calibrated_by_array,
    groups_of_array,
    options_for_models,
    own_teacher,
    source_of_arrays,
    source_of_outputs,
    with_posterior,
)
from tcmviz.options.table import keyword_help, without
from tcmviz.options.values import checked_options
from tcmviz.predictors.own import ScoreFunction, Transductive
from tcmviz.support.limits import require_delta
from tcmviz.support.progress import Progress
from tcmviz.sweep.study import sweep

FileName = str | os.PathLike[str]
Data = FileName | Experiment | Trace | ArrayLike


def run(
    data: Data | None = None,
    y: ArrayLike | None = None,
    *,
    teacher: LearningFunction | None = None,
    measure: ScoreFunction | None = None,
    prefit: bool = False,
    posterior: ArrayLike | None = None,
    **options: Any,
) -> notebook.Trace:
    """Run an experiment to its last trial, and return every p-value. One run serves every δ.

    Parameters
    ----------
    data
        A built-in source's name, a table's path, objects X, or a data frame with `label`. It can also be an
        experiment, a trace or a saved experiment's path, which the options then change.
    y
        The labels of the objects X, or of an array given as `model_outputs` in their place. That can also be
        a dict of models' outputs by name: `use_model` picks one, and `sweep_predictors` compares them.
    teacher
        A learning function: `teacher(n)` is the example, counted from 1, whose label is revealed at the end
        of trial n, or None. It can also be a list of those values. It must not look at the data.
    measure
        A strangeness measure: `measure(objects, labels)` gives a score for each example of a bag, and must
        not depend on their order. The labels are positions in `label_names`. It takes up to 2,000 examples.
    prefit
        Whether `model` is an estimator that you have fitted on other data, to be used as it is.
    posterior
        The true P(y | x), if you know it: a line for each row, and a column for each label in sorted order.
        The success curves are then exact for these rows' objects. No predictor sees it.
    **options
        The options of the command line, with `_` for `-`. They are listed under Other Parameters.
        `by_group` can also be an array with a value for each row.

    Returns
    -------
    Trace
        The p-values of every trial, with methods that give the errors and the regions at any δ.

    Examples
    --------
    >>> trace = run("wave", n=500, k=5, lag=10)
    >>> trace.p_values.shape, trace.region(500, delta=0.2)
    ((500, 2), ('0',))

    References
    ----------
    Vovk (2004), "A universal well-calibrated algorithm for on-line classification", JMLR 5, defines the
    predictors. Ryabko, Vovk and Gammerman (2003), "Online region prediction with real teachers", defines the
    teachers.
    """
    experiment = make_experiment(
        data, y, teacher=teacher, measure=measure, prefit=prefit, posterior=posterior, **options
    )
    return notebook.as_subclass(notebook.Trace, online.run(experiment))


run.__doc__ = f"{inspect.getdoc(run)}\n\nOther Parameters\n----------------\n{keyword_help()}"


def make_experiment(
    data: Data | None = None,
    y: ArrayLike | None = None,
    *,
    teacher: LearningFunction | None = None,
    measure: ScoreFunction | None = None,
    prefit: bool = False,
    posterior: ArrayLike | None = None,
    **options: Any,
) -> Experiment:
    """Check an experiment and return it, without running it. The parameters are those of `run`.

    Examples
    --------
    >>> make_experiment("iris", by_label=True).length
    150
    """
    keywords = dict(options)
    if prefit:
        from sklearn.frozen import FrozenEstimator

        if isinstance(keywords.get("model", ""), str):
            raise Refusal("prefit=True needs an estimator that is fitted already: give it as model=.")
        keywords["model"] = FrozenEstimator(keywords["model"])
    if data is None and y is None and "model_outputs" in keywords:
        raise Refusal("The model outputs have no labels: give them as y, as in run(model_outputs=P, y=y).")
    keywords |= options_for_models(keywords.get("model_outputs"))
    is_array = y is not None and keywords.get("model_outputs") is not False
    outputs = keywords.pop("model_outputs", None) if is_array else None
    groups = keywords.pop("by_group") if np.ndim(keywords.get("by_group", "")) else None
    given = checked_options(keywords)
    own = None if measure is None else Transductive(function=measure)
    build = partial(build_experiment, own_predictor=own, report=print_report)
    if y is not None and outputs is not None:
        experiment = build(without(given, *COLUMN_OPTIONS), source=source_of_outputs(data, outputs, y, given))
    elif y is not None or not isinstance(data, NOT_ARRAYS):
        experiment = build(without(given, *COLUMN_OPTIONS), source=source_of_arrays(data, y, given))
    elif isinstance(data, str | os.PathLike) and not _is_saved(data):
        # A Path is always a file, even one that is named like a built-in source.
        experiment = build({**given, "data": data if isinstance(data, str) else str(_path(data).absolute())})
    else:
        experiment = build(given, _earlier(data))
    if groups is not None:
        experiment = calibrated_by_array(experiment, groups)
    if posterior is not None:
        experiment = with_posterior(experiment, posterior)
    if teacher is None:
        return experiment
    return experiment.but(teacher=own_teacher(teacher, experiment.length, given))


def summary(
    trace: Trace,
    delta: float | Iterable[float] = DEFAULT_DELTA,
    group: str | int | ArrayLike | None = None,
) -> dict[str, Any]:
    """Return the counts, the theory and the verdict of a run, as `tcmviz run --json` prints them.

    Parameters
    ----------
    trace
        What `run` returned.
    delta
        A significance level, or a list of them.
    group
        A column by which the figures are also broken down. It need not be a feature. It can also be an array
        with a value for each row.

    Returns
    -------
    dict
        Plain values that can be written as JSON. Its "levels" has an entry for each δ.

    Examples
    --------
    >>> figures = summary(run("ramp", n=500), delta=[0.01, 0.05])
    >>> [round(each["success"], 2) for each in figures["levels"]]
    [0.8, 0.55]
    """
    _require_trace(trace)
    given = delta if np.iterable(delta) and not isinstance(delta, str) else [delta]
    levels = [_delta(each) for each in given]
    return summary_of(trace, levels, Progress(), None if group is None else _groups(trace, group))


def verdict(
    trace: Trace, delta: float = DEFAULT_DELTA, group: str | int | ArrayLike | None = None
) -> Verdict:
    """Check a run, and try the cures for whatever is found.

    Unlike `summary`, this waits for every second run that the price of a cure needs, however slow.

    Parameters
    ----------
    trace
        What `run` returned.
    delta
        The significance level.
    group
        A column, or an array with a value for each row, whose groups should each be missed at rate δ.

    Returns
    -------
    Verdict
        Print it, or read `finding`, `notes`, `flagged` and `suggestions`. Each suggestion has a `reason`, a
        `price`, the `options` of a command, and the cured `experiment`, which `run` takes.

    Examples
    --------
    >>> found = verdict(run("three-bands", n=2000, shift_labels=1000))
    >>> found.flagged, [each.options for each in found.suggestions]
    (True, [('--restart',), ('--adapt',)])
    """
    _require_trace(trace)
    delta, groups = _delta(delta), None if group is None else _groups(trace, group)
    return RunChecks(trace, Progress(), groups, seconds=np.inf).verdict(delta, Progress())


def predict(
    known: Data, new: FileName | ArrayLike | None = None, *, groups: ArrayLike | None = None, **options: Any
) -> Predictions:
    """Give p-values to objects that have no label, each as if it alone came after the last trial.

    Parameters
    ----------
    known
        The labelled examples: a trace, or any data that `run` takes.
    new
        The new objects: a table's path, a data frame, or an array with its columns in the same order as the
        known ones. If the known data is a model's outputs, give that model's outputs here too. By default the
        new objects are the rows of `known` that have no label.
    groups
        The group of each new object, if the run is calibrated by group and `new` lacks that column.
    **options
        The options of `run`, including `y`.

    Returns
    -------
    Predictions
        The `p_values` of the new objects, and their `regions(delta)`.

    Examples
    --------
    >>> predict(run("iris"), [[5.0, 3.4, 1.5, 0.2]]).regions(0.05)
    [('setosa',)]
    """
    from tcmviz.data.new_rows import new_objects, with_groups

    trace = known if isinstance(known, Trace) and not options else run(known, **options)
    given = _path(new) if isinstance(new, str | os.PathLike) else new
    objects = new_objects(given, trace.stream.dataset, trace.experiment.source, Progress())
    if groups is not None:
        if not trace.experiment.by_group:
            raise Refusal("groups= needs a run that is calibrated by group: give by_group= too.")
        objects = with_groups(objects, groups, trace.stream.dataset, Progress())
    predictions = predict_new(trace, objects, Progress())
    for note in (*objects.notes, *predictions.warnings):
        warnings.warn(note, stacklevel=2)
    return predictions


def sweep_k(experiment: Data | None = None, y: ArrayLike | None = None, **keywords: Any) -> notebook.Study:
    """Run a study of K. It takes the data and the options of `run`, and the keywords described below.

    >>> sweep_k("wave", n=500, k_values=[1, 20], seeds=5, significances=0.1).at().best.name
    'K = 20'
    """
    own = {name: keywords.pop(name) for name in inspect.signature(sweep).parameters if name in keywords}
    return notebook.as_subclass(notebook.Study, sweep(make_experiment(experiment, y, **keywords), **own))


sweep_k.__doc__ = f"{inspect.getdoc(sweep_k)}\n\n{inspect.getdoc(sweep)}"


def sweep_predictors(
    data: Data | None = None, y: ArrayLike | None = None, *, predictors: Any = (), **keywords: Any
) -> notebook.Study:
    """Compare votes, ratios, models and scores on the same seeds.

    Parameters
    ----------
    predictors
        Names, scikit-learn estimators and measures, in a list or in a dict by title. By default, the usual
        predictors are compared with the experiment's own.
    data, y, **keywords
        These are the same as for `sweep_k`.

    Returns
    -------
    Study
        Its `at(delta)` ranks the predictors at that significance level.

    Examples
    --------
    >>> study = sweep_predictors("iris", predictors=["ratio", "logistic"], scores=["lac", "aps"], seeds=3)
    >>> [setting.name for setting in study.plan.settings]
    ['ratio, k = 1', 'logistic regression, lac', 'logistic regression, aps']
    """
    return sweep_k(data, y, predictors=() if predictors is None else predictors, **keywords)


def save(
    what: Trace | Experiment, path: FileName, *, delta: float = DEFAULT_DELTA, group: str | None = None
) -> None:
    """Write an experiment file, which `load` and `tcmviz FILE` open.

    Parameters
    ----------
    what
        A trace or an experiment. No results are saved, since running it again gives the same ones.
    path
        Where to write it. Arrays go in an npz file beside it.
    delta
        The significance level at which the window opens it.
    group
        The column that the window's Groups page shows.

    Examples
    --------
    >>> save(make_experiment("wave", n=500), "wave.json", delta=0.1)
    """
    save_session(path=_path(path), session=_session(what, delta, group))


def load(path: FileName) -> Experiment:
    """Return the experiment in a saved file. Running it gives the p-values that it gave before.

    If its table was misread when it was saved, a warning says that the p-values have changed.

    Parameters
    ----------
    path
        A file written by `save` or by the window.

    Examples
    --------
    >>> save(make_experiment("wave", n=500), "wave.json")
    >>> load("wave.json").length
    500
    """
    return _saved_session(path).experiment


def show(
    what: Trace | Experiment | FileName | None = None, *, delta: float | None = None, group: str | None = None
) -> None:
    """Open the window, and wait until it is closed. If a Qt event loop is running already, do not wait.

    Parameters
    ----------
    what
        A trace or an experiment, which is shown at its last trial; or a saved file, shown as it was left.
    delta
        The significance level. By default it is 5%, or the one in the saved file.
    group
        The column that the Groups page shows.

    Examples
    --------
    >>> show(run("moons"), delta=0.1)  # doctest: +SKIP
    """
    session = _session(what, delta, group)
    from tcmviz.gui.startup import create_application

    create_application(guest=True)
    from tcmviz.gui.app import show_window

    show_window(session)


def _path(name: object) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise Refusal(f"{brief(name)} is not a file's name: give a string or a Path.")
    return expanded(name)


def _is_saved(name: FileName) -> bool:
    return name not in BUILT_IN and is_experiment_file(_path(name))


def _saved_session(name: FileName) -> Session:
    session, notices = with_tables_read_again(load_session(_path(name)), Progress())
    for notice in notices:
        warnings.warn(notice, stacklevel=3)
    return session


def _earlier(data: FileName | Experiment | Trace | None) -> Experiment | None:
    """Return the experiment that the options are to change, if `data` holds or names one."""
    if isinstance(data, Trace):
        return data.experiment
    return load(data) if isinstance(data, str | os.PathLike) else data


def _require_trace(trace: object) -> None:
    if not isinstance(trace, Trace):
        raise Refusal(f"{brief(trace)} is not a trace: give what tcmviz.run returns.")


def _groups(trace: Trace, group: object) -> Groups:
    if np.ndim(group) == 0:  # type: ignore[arg-type]
        return groups_of(trace.stream, str(group))
    return groups_of_array(group, trace)


def _delta(delta: object) -> float:
    if not isinstance(delta, Real):
        raise Refusal(f"δ cannot be {brief(delta)}: give a share between 0 and 1, such as 0.05.")
    require_delta(float(delta))
    return float(delta)


def _session(what: Trace | Experiment | FileName | None, delta: float | None, group: str | None) -> Session:
    if isinstance(what, str | os.PathLike) and _is_saved(what):
        session = _saved_session(what)
    else:
        experiment = make_experiment(what)
        session = Session(experiment, trial=experiment.length)
    session = session.grouped_by(None if group is None else str(group))
    return session if delta is None else replace(session, delta=_delta(delta))
