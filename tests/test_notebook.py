"""Notebooks, in one real kernel that has no working display."""

import base64
import io
import os
import pickle
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel
from PIL import Image

import tcmviz
from tcmviz.errors import Refusal


@pytest.fixture
def cell(tmp_path):
    """Runs code, and gives its value by MIME type."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("QT_", "WAYLAND"))
    }
    environment |= {
        "DISPLAY": "none",
        "XDG_SESSION_TYPE": "",
        "IPYTHONDIR": str(tmp_path),
        "PYTHONPATH": str(Path(tcmviz.__file__).parents[1]),
    }
    manager, client = start_new_kernel(startup_timeout=120, cwd=str(tmp_path), env=environment)

    def cell(code):
        messages = []
        client.execute_interactive(code, timeout=300, output_hook=messages.append)
        assert [each["content"]["evalue"] for each in messages if each["msg_type"] == "error"] == []
        return next(
            (each["content"]["data"] for each in messages if each["msg_type"] == "execute_result"), {}
        )

    yield cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def words_in_picture(html):
    svg = base64.b64decode(re.search(r'base64,([^"]*)"', html)[1])
    assert b"nan" not in svg
    return list(ElementTree.fromstring(svg).itertext())


def image_in(value):
    image = Image.open(io.BytesIO(base64.b64decode(value["image/png"])))
    assert len(image.getcolors(2**24)) > 100
    return image


def test_a_notebook_shows_tables_frames_and_figures_without_running_anything_again(cell):
    cell("""
import sys, tcmviz
calls = []
def far_out(objects, labels):
    calls.append(1)
    return objects[:, 0] * (labels - 0.5)
trace = tcmviz.run("wave", n=60, measure=far_out)
study = tcmviz.sweep_predictors("wave", n=60, predictors={"<b>$mine$": far_out, "vote": "vote"}, seeds=2)
""")
    html, uncertain = (cell(code) for code in ("trace", "float(trace.uncertain(0.1).mean())"))
    assert f"<td>{float(uncertain['text/plain']):.1%}</td>" in html["text/html"]
    assert "uncertain" in words_in_picture(html["text/html"])
    html = cell("study")["text/html"]
    assert "mean region size" in html and "&lt;b&gt;<span>$</span>mine" in html
    assert "<b>$mine$" in words_in_picture(html)
    assert cell("{'PySide6', 'pandas'} & {*sys.modules}")["text/plain"] == "set()"

    assert "credibility" in cell("trace.to_frame(0.1)")["text/html"]
    assert "uncertain_low" in cell("study.to_frame()")["text/html"]

    cell("before = len(calls)")
    assert image_in(cell("trace.figure('cumulative', size=(600, 400))")).size == (600, 400)
    assert image_in(cell("study.figure('predictors', dark=True)")).getpixel((0, 0))[0] < 60
    # Only the best setting's first run is made, for the caption.
    assert cell("len(calls) - before < before / 2")["text/plain"] == "True"
    if sys.platform == "linux":  # Elsewhere there is always a display.
        said = cell("try: tcmviz.show(trace)\nexcept tcmviz.Refusal as refusal: said = str(refusal)\nsaid")
        assert "No display accepts a window" in said["text/plain"]


def test_a_traces_frame_holds_its_regions():
    trace = tcmviz.run("digits", n=150, lag=3, model="logistic")
    frame = trace.to_frame(0.2)
    assert list(frame.region) == [trace.region(trial, 0.2) for trial in frame.index]
    assert list(frame.error) == [
        label not in region for label, region in zip(frame.label, frame.region, strict=True)
    ]
    assert np.array_equal(frame.filter(like="p_"), trace.p_values) and frame["size"].nunique() > 2


def test_a_figure_takes_the_view_options_and_can_be_svg(qapp, tmp_path):
    trace = tcmviz.run("wave", n=300)
    plain = trace.figure("cumulative", svg=True)
    chosen = trace.figure("cumulative", svg=True, rates=True, log_n=True, x_range=(20, 200), caption=False)
    assert ">Cumulative counts<" in plain and "trial 300 of 300</text>" in plain and ">300<" in plain
    assert ">Rates so far<" in chosen and "(log scale)" in chosen and ">300<" not in chosen
    assert "trial 300 of 300</text>" not in chosen
    chosen.save(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_bytes().decode() == chosen._repr_svg_()
    for cause, options in {"log_n needs": {"log_n": True}, "x_range cannot": {"x_range": "12"}}.items():
        with pytest.raises(tcmviz.Refusal, match=cause):
            trace.figure("success", **options)


def test_a_studys_frames_hold_its_figures():
    study = tcmviz.sweep_k("wave", n=100, k_values=[1, 9], seeds=1, significances=[0.1, 0.2])
    assert list(study.to_frame().uncertain) == list(study.at(0.1).estimate("uncertain").mean)
    by_n = study.at(0.2).to_frame(by_n=True)
    assert by_n.error["9", 50] == tcmviz.run("wave", n=50, k=9).errors(0.2).mean()
    assert by_n.error_low.isna().all() and words_in_picture(study._repr_html_())


def test_results_keep_their_methods_through_pickling():
    trace, study = pickle.loads(pickle.dumps((tcmviz.run("iris"), tcmviz.sweep_k("wave", n=30, seeds=1))))
    assert isinstance(trace, tcmviz.Trace) and len(trace.to_frame()) == 150
    assert len(study.at().to_frame()) == len(study.plan.settings)


def test_what_cannot_be_done_is_refused_in_words(qapp, monkeypatch):
    trace, study = tcmviz.run("wave", n=1), tcmviz.sweep_k("wave", n=30, landscape=True, seeds=1)
    assert words_in_picture(trace._repr_html_()) and "the best 20 of 46" in study._repr_html_()
    monkeypatch.setitem(sys.modules, "pandas", None)
    for cause, ask in {
        "pip install pandas": trace.to_frame,
        "No view is named": lambda: trace.figure("nothing"),
        "size cannot be": lambda: trace.figure(size=(10, 10)),
        "trial cannot be": lambda: trace.figure(trial=2),
        "choose tuning/landscape": lambda: study.figure("tuning/predictors"),
    }.items():
        with pytest.raises(Refusal, match=cause):
            ask()
