import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from shiboken6 import isValid

from tcmviz.cli.main import main
from tcmviz.errors import Refusal
from tcmviz.formats.saved.files import save_session
from tcmviz.formats.session import Session
from tcmviz.gui import theme
from tcmviz.gui.export.offscreen import ViewAddress, find_view
from tcmviz.gui.panels.cumulative import CumulativePanel
from tcmviz.gui.plotting.lines import Curve
from tcmviz.gui.tabs.layout import PURPOSES, tab_named
from tcmviz.workbench import runner
from tests.experiments import experiment, trace_of
from tests.gui.user import every_panel


@pytest.fixture(autouse=True)
def scratch(qapp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    theme.apply()


def figure(words):
    return main(["figure", *words.split()])


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_with_no_display_it_writes_a_captioned_page_and_says_nothing(tmp_path):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    done = subprocess.run(
        [sys.executable, "-m", "tcmviz", "figure", "--n", "200", "--delta", "10%", "-o", "out.png"],
        env={name: value for name, value in os.environ.items() if name not in hidden},
        capture_output=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    with Image.open("out.png") as image:
        assert image.size == (2560, 1440)
        assert image.info["Description"].endswith("δ = 10% · trial 200 of 200")


def test_a_picture_of_a_long_table_says_what_it_leaves_out():
    save_session(Session(experiment(n=200), trial=1, tab="calibration", page="trials"), Path("list.json"))
    for trial, is_cut in ((3, False), (200, True)):
        assert figure(f"list.json --trial {trial} -o out.svg") == 0
        assert bool(re.search(r"… and \d+ more", Path("out.svg").read_text(encoding="utf-8"))) == is_cut


def test_a_figure_leaves_no_qt_object_for_another_thread_to_collect(monkeypatch):
    bridges = []
    monkeypatch.setattr(CumulativePanel, "draw", lambda self, view: bridges.append(self.bridge))
    assert figure("--n 20 -o out.png") == 0
    assert not isValid(bridges[0])


def test_an_svg_holds_real_text_and_can_go_without_its_caption():
    for flags in ("", "--no-caption"):  # The second also replaces the first.
        assert figure(f"--n 200 --view cumulative --log-n -o out.svg {flags}") == 0
        root = ElementTree.parse("out.svg").getroot()
        texts = [each.text for each in root.findall(".//{*}text")]
        assert root.get("viewBox") == "0 0 800 450" and root.find(".//{*}image") is None
        assert {"Cumulative counts", "1", "2", "5"} <= set(texts)
        assert ("trial 200 of 200" in "".join(texts)) == (not flags)


def test_a_range_is_of_the_trials_or_of_one_panel_and_must_fit_a_plot(capsys):
    assert figure("--n 200 --x-range 150,160 -o out.csv") == 0
    assert [float(row["x"]) for row in rows_of("out.csv") if row["series"] == "errors"] == [*range(150, 161)]
    assert figure("--n 200 --view success --x-range 1%,2% -o out.csv") == 0
    assert all(0.009 < float(row["x"]) < 0.021 for row in rows_of("out.csv"))
    for words, cause in {
        "--x-range 300,400": "trials up to 200",
        "--x-range 1,000,2,000": "two numbers",
        "--view success --log-n": "against the trial number",
    }.items():
        assert figure(f"--n 200 {words} -o no.png") == 2
        assert cause in capsys.readouterr().err and not Path("no.png").exists()


@pytest.mark.parametrize(("size", "dark"), [((1000, 700), False), ((300, 200), True)])
def test_a_panel_has_the_size_and_theme_asked_for(size, dark):
    assert figure("--n 200 --view cumulative --size {}x{} -o out.png".format(*size) + " --dark" * dark) == 0
    with Image.open("out.png") as image:
        colours = {"#{:02x}{:02x}{:02x}".format(*rgb): count for count, rgb in image.getcolors(2**24)}
        assert image.size == size
    look = theme.DARK if dark else theme.LIGHT
    assert max(colours, key=colours.get) == look.paper
    assert look.uncertain in colours


def test_a_pdf_has_fonts_and_no_bitmaps(tmp_path):
    assert figure("--n 200 --view teacher -o out.pdf") == 0
    document = (tmp_path / "out.pdf").read_bytes()
    assert b"/FontFile2" in document and b"/Subtype /Image" not in document
    assert re.findall(rb"/Count (\d+)", document) == [b"1"]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")
def test_a_pdf_reads_as_text_without_the_controls():
    assert figure("--n 200 --lag 3 --trial 150 -o out.pdf") == 0
    text = subprocess.run(["pdftotext", "out.pdf", "-"], capture_output=True, check=True).stdout.decode()
    assert all(words in text for words in ("Cumulative counts", "trial n", "lag 3", "trial 150 of 200"))
    assert not any(words in text for words in ("Show rates", "Why?", "⋯", "(drag)"))


def test_the_curves_are_those_of_the_run():
    assert figure("--n 200 --view cumulative --several-levels --rates --trial 180 -o out.csv") == 0
    errors = trace_of(n=200).errors(0.03).cumsum()
    points = [
        (int(float(r["x"])), float(r["y"])) for r in rows_of("out.csv") if r["series"] == "errors at 3%"
    ]
    assert points[-1][0] == 180
    assert all(rate == errors[trial - 1] / trial for trial, rate in points)


def test_a_bar_is_named_by_its_tick():
    assert figure("--n 200 --view trial -o out.csv") == 0
    bars = {row["y_tick"]: float(row["x_end"]) for row in rows_of("out.csv")}
    assert bars == dict(zip("ABC", trace_of(n=200).p_values[-1], strict=True))


def test_a_saved_experiment_keeps_its_level_playhead_page_and_pins(tmp_path):
    saved = Session(experiment(n=200), 0.2, 120, "live", "pins", pins=(experiment(n=200, lag=9),))
    save_session(saved, tmp_path / "saved.json")
    assert figure("saved.json --size 900x600 -o out.png") == figure("saved.json -o out.csv") == 0
    with Image.open("out.png") as image:
        assert image.info["Description"].endswith("δ = 20% · trial 120 of 200\nCompared with ① lag 9")
    rows = rows_of("out.csv")
    assert {row["panel"] for row in rows} == {"cumulative", "success"}
    assert "errors, ① lag 9" in {row["series"] for row in rows}


def test_a_gif_has_a_settled_frame_for_each_trial():
    assert figure("--n 200 --view examples --from 198 --seconds 1 -o out.gif") == 0
    assert figure("--n 200 --view examples --size 800x450 -o out.png") == 0
    with Image.open("out.gif") as animation, Image.open("out.png") as still:
        assert (animation.n_frames, animation.size) == (3, still.size)
        animation.seek(2)
        strip = [
            [image.convert("RGB").getpixel((x, 60)) for x in range(60, 760)] for image in (animation, still)
        ]
    assert len(set(strip[1])) > 2
    assert sum(one == other for one, other in zip(*strip, strict=True)) > 690


def test_every_name_leads_to_its_own_view():
    for tab, page, panel in every_panel():
        assert find_view(f"{tab}/{page.key}", Session()) == ViewAddress(tab, page.key)
        assert find_view(panel.key, Session(tab=tab, page=page.key)) == ViewAddress(tab, page.key, panel.key)
        assert find_view(panel.key, Session()).panel == panel.key
    assert [find_view(tab, Session()) for tab in PURPOSES] == [ViewAddress(tab) for tab in PURPOSES]


def test_a_banner_is_told_to_complete_its_studies(monkeypatch):
    told = []
    monkeypatch.setattr(
        tab_named("calibration").banner, "complete", lambda banner: told.append(banner.bench.page)
    )
    assert figure("--n 100 --view calibration/labels -o out.pdf") == 0
    assert told == ["labels"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--view nothing -o out.png", "live/overview.*cumulative"),
        ("--view live/errors -o out.png", "No view is named"),
        ("-o out.jpg", "no known format"),
        ("-o nowhere/out.png", "no folder nowhere"),
        ("--trial 101 -o out.png", "from 0 to 100"),
        ("--size 10x10 -o out.png", "not a size"),
        ("--size big -o out.png", "not a size"),
        ("--seconds 3 -o out.png", "only to a .gif"),
        ("--trial 1 -o out.gif", "would not move"),
        ("--view trial --trial 0 -o out.csv", "No curves"),
    ],
)
def test_a_slip_is_refused_in_one_line(words, cause, capsys, tmp_path):
    assert figure(f"--n 100 {words}") == 2
    assert re.fullmatch(f"tcmviz: .*{cause}.*\n", capsys.readouterr().err)
    assert not list(tmp_path.iterdir())


def test_the_table_being_read_is_spared(tmp_path):
    (tmp_path / "in.csv").write_text(table := "x,label\n1.5,a\n2.7,b\n3.1,a\n4.9,b\n")
    assert figure("in.csv -o in.csv") == 2
    assert (tmp_path / "in.csv").read_text() == table


@pytest.mark.parametrize("suffix", ["png", "pdf", "gif", "csv"])
def test_its_own_output_is_replaced_and_nobody_elses(suffix, capsys):
    words = f"--n 2 --view cumulative --size 300x200 -o out.{suffix}"
    assert figure(words) == figure(words) == 0
    out = Path(f"out.{suffix}")
    out.write_text("x,y\n1,2\n") if suffix == "csv" else Image.new("RGB", (9, 9)).save(out)
    foreign = out.read_bytes()
    assert figure(words) == 2 and out.read_bytes() == foreign
    assert "is not replaced" in capsys.readouterr().err


def test_a_refused_run_gives_no_picture_of_the_default_one(monkeypatch, capsys, tmp_path):
    def refuse_seed_one(wanted, progress, real=runner.run_in_steps):
        if wanted.seed == 1:
            raise Refusal("Not this seed.")
        return real(wanted, progress)

    monkeypatch.setattr(runner, "run_in_steps", refuse_seed_one)
    assert figure("--seed 1 -o out.png") == 2
    assert "Not this seed." in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("owner", "method"), [(CumulativePanel, "draw"), (Curve, "paint")])
def test_a_fault_in_a_panel_is_raised(owner, method, monkeypatch, tmp_path):
    monkeypatch.setattr(owner, method, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        figure("--n 100 --view cumulative -o out.png")
    assert not list(tmp_path.iterdir())
