import html
import re
import shlex
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import tcmviz
from tcmviz.analysis.calibration.suggestions import Cure
from tcmviz.cli.main import main
from tcmviz.errors import Refusal
from tcmviz.formats.export.recipes import repeating_report
from tcmviz.formats.report.page import _WHAT_A_CURE_DOES
from tcmviz.formats.report.writing import report_of
from tcmviz.formats.session import Session
from tcmviz.gui import theme
from tcmviz.support.progress import Progress
from tests.gui.browsing import on_a_phone
from tests.gui.test_export import finish, name_the_file
from tests.gui.user import choose

pytestmark = pytest.mark.filterwarnings("ignore:Left out|Model outputs must|The one column")

ROWS, MARKUP = 800, "<img src=a.png>{{1}}"


def predictions(secrets=0):
    """A model that is honest in one ward and guesses in the other. `secrets` changes left-out columns."""
    used, hidden = np.random.default_rng(1), np.random.default_rng(secrets)
    in_second, claimed = (
        used.random(ROWS) < 0.12,
        used.choice([0.02, 0.98], ROWS) + used.uniform(-0.01, 0.01, ROWS),
    )
    return pd.DataFrame(
        {
            "name": [f"secret{secrets}-{row}" for row in hidden.permutation(ROWS)],
            "diagnosis": hidden.choice([f"secret{secrets}-flu", f"secret{secrets}-gout"], ROWS),
            "ward": np.where(in_second, MARKUP, "east"),
            "p_yes": claimed,
            "y": np.where(used.random(ROWS) < np.where(in_second, 0.5, claimed), "yes", "no"),
        }
    )


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def words_of(path):
    return html.unescape(re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", Path(path).read_text("utf-8")))


def test_a_report_is_private_repeatable_and_readable_on_a_phone(qapp, browser, tmp_path, capsys):
    predictions(0).to_csv(table := tmp_path / "wards.csv", index=False)
    options = ["--label", "y", "--model-outputs", "p_yes", "--group", "ward"]
    assert main(["report", str(table), *options, "--check", "-o", "first.html"]) == 1
    assert "is missed far too often" in capsys.readouterr().err
    source = Path("first.html").read_text("utf-8")
    assert "secret" not in source and tmp_path.name not in source

    page, events = on_a_phone(browser), []
    for kind in ("request", "console", "pageerror"):
        page.on(kind, lambda event: events.append(getattr(event, "url", event)))
    page.goto(address := (tmp_path / "first.html").as_uri())
    assert events == [address] and page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("h2").all_inner_texts() == [
        "A check fails.",
        "Are the model's own probabilities true?",
        "Errors over time",
        "The worst labels",
        "The worst groups",
        "How the data was read",
        "What would help, and at what price",
        "To repeat this audit",
    ]
    assert page.evaluate("[...document.images].map(each => each.width)") == [344] * 6

    trace = tcmviz.run(table, label="y", model_outputs=["p_yes"])
    missed = trace.errors()[predictions()["ward"].to_numpy()[trace.stream.rows - 1] == MARKUP]
    worst = page.locator("#groups tbody tr").first.locator("th, td").all_inner_texts()
    assert worst[:3] == [MARKUP, str(len(missed)), f"{missed.sum()} ({missed.mean():.1%})"]
    assert f"in {trace.errors().sum()} of {ROWS} cases" in page.inner_text(".verdict")
    assert "--by-group ward" in page.inner_text("#cures")

    predictions(1).to_csv(table, index=False)
    assert main(shlex.split(page.inner_text("pre"))[1:]) == 0
    assert Path("report.html").read_text("utf-8") == source


@pytest.mark.parametrize(
    ("options", "sections", "headline", "words"),
    [
        ({}, "time labels", "Every check passes", "No change over time"),
        ({"n": 10}, "time labels", "1 finding needs care", "can tell very little"),
        ({"lag": 20}, "time labels teacher", "Every check passes", "does not depend on the cases"),
        ({"ask": "errors"}, "time labels teacher", "3 findings need care", "not a fair sample"),
        ({"shift_labels": 500}, "time labels", "A check fails", "alarm first rings"),
        ({"model": "logistic", "data": "ramp"}, "model time labels", "", "The fitted model"),
    ],
)
def test_a_report_says_what_is_wrong_and_leaves_out_what_does_not_apply(options, sections, headline, words):
    report = report_of(tcmviz.run(**{"data": "wave", "n": 1000} | options), 0.05, None, Progress())
    assert [each.key for each in report.sections] == sections.split()
    assert report.headline.text.startswith(headline)
    assert words in " ".join(each.text for section in report.sections for each in section.findings)


def test_a_log_s_report_opens_with_its_bad_spell_and_says_what_was_left_out_and_assumed():
    log = predictions()[["p_yes", "y"]].assign(time=pd.date_range("2025-01-01", periods=ROWS, freq="D"))
    log.loc[700:, "y"] = np.where(log["p_yes"][700:] > 0.5, "no", "yes")
    log.loc[:99, "y"] = None
    log = log.assign(p_no=1 - log.pop("p_yes"))
    trace = tcmviz.run(log, label="y", model_outputs=["p_no"], time="time")
    report = report_of(trace, 0.05, None, Progress())
    sections = {each.key: each for each in report.sections}
    assert report.verdict[0][0].tone == "fails"
    latest = f"{trace.errors()[-50:].mean():.1%} of the latest 50."
    assert sections["time"].findings[1].text.endswith(latest)
    assert sections["time"].tables[0].rows[0][0] == "1–140 (from 2025-04-11)"
    assert any(each.text.startswith("100 rows have no true label (12.5%)") for each in report.concerns)
    assumed = " ".join(sections["reading"].paragraphs)
    assert "probability of “no”" in assumed and "--label-time" in assumed


def test_several_models_are_compared_and_many_columns_become_a_pattern(qapp):
    draws = np.random.default_rng(0)
    labels = draws.integers(0, 10, 300)
    np.save("y.npy", labels)
    for name, skill in (("weak", 1), ("strong", 4)):
        np.save(f"{name}.npy", draws.normal(size=(300, 10)) + skill * np.eye(10)[labels])
    options = {"label_file": "y.npy", "versus": ["strong.npy"], "model_name": "weak"}
    trace = tcmviz.run("weak.npy", **options, use_model="strong")
    sections = {each.key: each for each in report_of(trace, 0.05, None, Progress()).sections}
    for name, accuracy, _, errors, size in sections["models"].tables[0].rows:
        own = tcmviz.run("weak.npy", **options, use_model=name)
        assert accuracy == f"{np.mean(np.load(f'{name}.npy').argmax(axis=1) == labels):.1%}"
        assert (errors, size) == (f"{own.errors().mean():.1%}", f"{own.sizes().mean():.2f}")
    command = repeating_report(trace.experiment, 0.05).code
    assert "x*" in command and main(shlex.split(command)[1:]) == 0
    words = words_of("report.html")
    assert (
        "model “strong”" in words and "taken as logits" in words and f"{trace.errors().sum()} of 300" in words
    )


def test_a_second_file_is_pointed_to_the_option_for_labels(capsys):
    assert main(["report", "scores.npy", "targets.npy", "-o", "a.html"]) == 2
    assert "--label-file" in capsys.readouterr().err


def test_every_kind_of_cure_is_explained():
    assert set(get_args(Cure)) == set(_WHAT_A_CURE_DOES)


def test_the_command_names_no_folder_of_any_file(tmp_path):
    draws = np.random.default_rng(0)
    for folder in ("secret-a", "secret-b"):
        (tmp_path / folder).mkdir()
        np.save(f"{folder}/scores.npy", draws.dirichlet([1, 1, 1], 40))
    np.save("secret-b/y.npy", draws.integers(0, 3, 40))
    files = {"label_file": "secret-b/y.npy", "versus": ["new=secret-b/scores.npy"], "model_name": "old"}
    code = repeating_report(tcmviz.make_experiment("secret-a/scores.npy", **files), 0.05).code
    assert "secret" not in code and "new=new/scores.npy" in code and "--label-file y.npy" in code


def test_python_reports_on_arrays_without_spelling_them_out(qapp):
    table = predictions()
    outputs = np.column_stack([1 - table["p_yes"], table["p_yes"]])
    trace = tcmviz.run(model_outputs=outputs, y=table["y"], ask="uncertain")
    words = words_of(trace.report("a.html", delta=0.1, group=table["ward"]))
    missed = trace.errors(0.1)[table["ward"].to_numpy()[trace.stream.rows - 1] == "east"]
    assert re.search(rf"east\s+{len(missed)}\s+{missed.sum()} ", words)
    assert "How the true labels arrive" in words and "delta=0.1" in words
    assert f"{outputs[0, 1]:.6f}"[:-1] not in words
    Path("mine.html").write_text("<p>Mine</p>")
    with pytest.raises(Refusal, match="not a report"):
        trace.report("mine.html")
    own = tcmviz.make_experiment("wave", n=9, measure=lambda objects, labels: objects[:, 0])
    assert not repeating_report(own, 0.05).code


def test_the_menu_reports_the_whole_run_and_leaves_the_window_as_it_was(open_window):
    window = open_window(Session(tcmviz.make_experiment("wave", n=200, lag=5), 0.1, trial=20))
    theme.apply(dark=True)
    try:
        choose(window, "Save a report as a web page…")
        name_the_file(window, "audit")
        finish(window)
        assert theme.current().dark and window.updatesEnabled()
    finally:
        theme.apply(dark=False)
    assert window.bench.notice.text.startswith("Saved") and window.bench.playback.trial == 20
    assert "of 200 cases" in words_of("audit.html") and "target of 10%" in words_of("audit.html")
    assert theme.DARK.muted not in Path("audit.html").read_text("utf-8")
