"""Random combinations of source, predictor, teacher and cure, and the checks that all outputs agree."""

import contextlib
import csv
import io
import json
import warnings

import numpy as np

import tcmviz
from tcmviz.cli.main import main
from tcmviz.engine.explain import bag_at, explain
from tcmviz.formats.export.recipes import as_command, as_python
from tcmviz.formats.lessons.reading import Slide, load_lesson
from tcmviz.formats.lessons.writing import LessonDraft, Wording
from tcmviz.formats.report.writing import report_of
from tcmviz.formats.session import Session
from tcmviz.support.progress import Progress
from tests.experiments import arguments_of

DELTA = 0.1


def random_options(random, log):
    """Return the keywords of `tcmviz.run`. `log` is a file from `write_full_log`. Some are refused."""
    pick, sometimes = random.choice, lambda chance: random.random() < chance
    if is_log := sometimes(0.55):
        options = {"data": str(log), "label": "y", "time": "time"}
        if has_outputs := sometimes(0.6):
            options |= {"model_outputs": "p_*"}
            if sometimes(0.4):
                options |= {"versus": "b=b_*"} | ({"use_model": "b"} if sometimes(0.5) else {})
        else:
            options |= {"model_outputs": False, "features": ["x", "z", "ward"][: pick([1, 2, 3])]}
        options |= {"label_time": "came"} if sometimes(0.5) else {}
        options |= {"order": pick(["shuffled", "file", "sorted"])} if sometimes(0.3) else {}
        options |= {"n": pick([1, 2, 5])} if sometimes(0.1) else {}
        label, group = "dog", pick(["ward", "ward", "x"])
        shifts = ["shift_labels"] if has_outputs else ["shift_labels", "shift_objects"]
    else:
        name, label, group = pick(SOURCES)
        options, has_outputs = {"data": name, "n": pick([1, 2, 4, 60, 150, 150, 150, 150])}, False
        shifts = ["shift_labels", "shift_objects", "covariate_shift", "prior_shift"]
    options |= {"seed": random.randrange(5)}
    predictors = [{}, {"predictor": "universal", "k": 3}, {"predictor": "ratio"}]
    predictors += [{"model": "logistic", "train": 20}, {"model": "logistic", "train": 20, "refit": False}]
    if has_outputs:
        predictors += [{}, {"score": "aps"}, {"score": "margin"}]
    elif not is_log and name != "iris":
        predictors += [{"predictor": "bayes"}]
    options |= pick(predictors)
    options |= pick([{}, {}, {"lag": 7}, {"lag_random": 5}, {"lag_growth": 0.2}, {"lag_label": f"{label}=9"}])
    asked = {"ask": pick(["uncertain", "errors"])}
    options |= pick(
        [
            *({}, {}, {}, {"every": 3}, {"probability": 0.5}, {"stop_after": 30}, {"sparse": "k^2"}),
            *({"ask": f"label={label}"}, asked, asked | {"ask_delta": 0.2}, asked | {"ask_besides": 0.2}),
        ]
    )
    for switch, chance in (("by_label", 0.3), ("adapt", 0.4), ("restart", 0.35), ("deterministic", 0.12)):
        options |= {switch: True} if sometimes(chance) else {}
    options |= {"adapt_step": 0.1} if "adapt" in options and sometimes(0.6) else {}
    options |= {"by_group": group} if sometimes(0.35) else {}
    if sometimes(0.4):
        options |= {pick(shifts): options.get("n", 200) // 2} | ({"shift_over": 20} if sometimes(0.4) else {})
    return options


SOURCES = [
    ("three-bands", "B", "x"),
    ("two-groups", "1", "x"),
    ("imbalanced", "rare", "x"),
    ("blobs", "B", "x₁"),
    ("iris", "setosa", "petal width (cm)"),
]


def command(*words):
    """Run a command line, which must succeed, and return what it prints."""
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = main([*map(str, words)])
    assert not status, err.getvalue()
    return out.getvalue()


def _rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def _p_values_in(rows, trace):
    return [[float(row[f"p_{name}"]) for name in trace.label_names] for row in rows]


def _assert_same(trace, other):
    assert np.array_equal(trace.p_values, other.p_values)
    assert np.array_equal(trace.levels(DELTA), other.levels(DELTA))


def check_saving(trace, folder):
    tcmviz.save(trace, folder / "saved.json")
    loaded = tcmviz.load(folder / "saved.json")
    assert loaded == trace.experiment
    _assert_same(trace, tcmviz.run(loaded))


def check_copied_python(trace, folder):
    with contextlib.redirect_stdout(io.StringIO()):
        exec(as_python(trace.experiment, DELTA), found := {})
    assert found["trace"].experiment == trace.experiment
    _assert_same(trace, found["trace"])


def check_copied_command(trace, folder):
    """It prints the figures of `summary`, and its trials are those of the trace."""
    words, errors = arguments_of(as_command(trace.experiment, DELTA)), trace.errors(DELTA)
    summary = json.loads(command(*words, "--json", "--trials", folder / "trials.csv"))
    assert summary == json.loads(json.dumps(tcmviz.summary(trace, DELTA)))
    rows, level = _rows_of(folder / "trials.csv"), summary["levels"][0]
    assert _p_values_in(rows, trace) == trace.p_values.tolist()
    assert [int(row["error"]) for row in rows] == errors.tolist() == trace.to_frame(DELTA).error.tolist()
    assert level["errors"] == errors.sum()
    assert f"{errors.sum():,} error" in (printed := command(*words)) or summary["alarms"], printed
    if by_group := level.get("trials_by_group"):
        missed = sum(count * level["error_rate_by_group"][name] for name, count in by_group.items())
        assert (sum(by_group.values()), round(missed)) == (len(trace), errors.sum())
    if (adaptive := level["adaptive"]) and adaptive["revealed"]:
        low, high = adaptive["promised_range"]
        assert low <= adaptive["revealed_errors"] / adaptive["revealed"] <= high


def check_cures(trace, folder):
    """A cure's options, in place of any that they contradict, give the run whose price is stated."""
    words = arguments_of(as_command(trace.experiment, DELTA))
    for cure in tcmviz.verdict(trace, DELTA).suggestions:
        place = words.index(cure.options[0]) if cure.options[0] in words else len(words)
        command(*words[:place], *words[place + 2 :], *cure.options, "--save", folder / "cured.json")
        assert tcmviz.load(folder / "cured.json") == cure.experiment, cure.options
        if cure.price:
            rates = [each.errors(DELTA).mean() for each in (trace, tcmviz.run(cure.experiment))]
            assert np.allclose(rates, [cure.price.errors_before, cure.price.errors_after])


def check_explanations(trace, folder):
    for trial in {1, len(trace) // 2 + 1, len(trace), *(min(t + 2, len(trace)) for t in trace.restarts[:2])}:
        bag = bag_at(trace, trial, Progress())
        for label, p_value in enumerate(trace.p_values[trial - 1]):
            assert np.isclose(explain(trace, trial, bag, Progress(), candidate=label).p_value, p_value), trial


def check_predictions(trace, folder):
    if not trace.experiment.source.facts.time_name:  # Only the log has rows without a label.
        return
    with warnings.catch_warnings(action="ignore"):
        found = tcmviz.predict(trace)
    words = arguments_of(as_command(trace.experiment, DELTA))[1:]
    command("predict", *words, "-o", folder / "new.csv")
    rows = _rows_of(folder / "new.csv")
    assert _p_values_in(rows, trace) == found.p_values.tolist()
    assert found.level(DELTA) == trace.last_level(DELTA)


def check_sweep(trace, folder):
    """A study of K gives the mean of the runs with its seeds."""
    if trace.k_at(1) is None:
        usual = [] if trace.experiment.source.facts.model_outputs else ["ratio", "logistic"]
        frame = tcmviz.sweep_predictors(trace, predictors=usual, seeds=2, significances=DELTA).to_frame()
        assert frame.error.between(0, 1).all()
        return
    row = tcmviz.sweep_k(trace, k_values=[2, 3], seeds=2, significances=DELTA).to_frame().iloc[0]
    runs = [tcmviz.run(trace, k=2, seed=trace.experiment.seed + each) for each in range(int(row.seeds))]
    for name, figure in (("error", "errors"), ("uncertain", "uncertain"), ("size", "sizes")):
        assert np.isclose(row[name], np.mean([getattr(each, figure)(DELTA) for each in runs])), name


def check_lesson(trace, folder):
    """A step shows the run that it was made from, after a step with another run and before one."""
    (path := folder / "lesson.toml").unlink(missing_ok=True)
    shown = [tcmviz.make_experiment("wave", lag=2, adapt=True), trace.experiment, tcmviz.make_experiment()]
    draft = LessonDraft(path, Progress())
    for each in shown:
        draft.add(Slide(session=Session(each)), Wording("Look."))
    draft.save()
    assert [
        slide.session.experiment for slide in load_lesson(path, Progress(), usps_wanted=True).slides
    ] == shown


def check_report(trace, folder):
    report = report_of(trace, DELTA, None, Progress())
    assert f"in {trace.errors(DELTA).sum():,} of {len(trace):,} case" in report.opening[0].text
    assert report.alarms == tcmviz.summary(trace, DELTA)["alarms"]
    assert (report.headline.tone == "passes") <= tcmviz.verdict(trace, DELTA).reassuring


CHECKS = [
    check_saving,
    check_copied_python,
    check_copied_command,
    check_cures,
    check_explanations,
    check_predictions,
    check_sweep,
    check_lesson,
    check_report,
]
