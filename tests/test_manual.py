"""The guides run as written, and the manual's links and commands are sound."""

import gc
import re
import shlex
from importlib import import_module
from pathlib import Path

import mslex
import pytest

from tcmviz.cli.arguments import Parser
from tcmviz.cli.main import _COMMANDS, main
from tcmviz.gui import app
from tcmviz.gui.files.controller import FileController
from tests.gui.user import click
from tests.manual import DOCS, FENCED, PAGES, ROOT, examples_in
from tests.settling import settle

# This one takes minutes, and tests/gui/test_course.py runs it on shortened lessons.
WHOLE_COURSE = "tcmviz handout all -o course"
STATUSES = {"tcmviz run log.csv --time date --check": 1}


def prose_of(page):
    return FENCED.sub("", page.read_text("utf-8"))


def commands_in(page):
    return [line for example in examples_in(page, "sh") for line in example.splitlines()]


@pytest.fixture
def windows_close(qtbot, monkeypatch):
    """In place of the event loop: accept any preview, see that the run is drawn, and close."""

    def look_and_close(window):
        qtbot.addWidget(window)
        window.show()
        settle(window.bridge)
        if preview := FileController.of(window).preview:
            click(window, preview.open_button)
            settle(window.bridge)
        notice = window.bench.notice
        assert window.bench.view and not (notice and (notice.cause or notice.details))
        window.close()

    monkeypatch.setattr(app, "run_window", look_and_close)
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("guide", ["teach", "choose", "audit"])
def test_a_guide_runs_as_written_and_prints_what_it_quotes(
    guide, windows_close, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    page = (DOCS / "guides" / f"{guide}.md").read_text("utf-8")
    printed = []
    for example in FENCED.finditer(page):
        language, text = example.groups()
        if language == "python":
            exec(text, {})
        elif language == "toml":
            Path(re.search(r"`(\S+)`:\s+$", page[: example.start()])[1]).write_text(text, "utf-8")
        elif language == "text":
            assert set(text.splitlines()) <= set(printed)
        else:
            for command in text.splitlines():
                if command != WHOLE_COURSE:
                    words = shlex.split(command)[1:]
                    assert main(words) == STATUSES.get(command, 0), command
                    assert "-o" not in words or Path(words[-1]).stat().st_size
            if output := capsys.readouterr().out:
                printed = output.splitlines()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_mean_the_same_in_cmd_as_in_a_posix_shell(page):
    prose = prose_of(page)
    assert not re.search(r"^    (tcmviz|python)", prose, re.MULTILINE), "Put commands between ```sh fences."
    inline = re.findall(r"`((?:tcmviz |python3? |--\w)[^`]*)`", prose)
    for command in [*commands_in(page), *inline]:
        # cmd drops ^ and expands %, it has no comments or single quotes, and a POSIX shell expands the rest.
        assert not re.search(r"['\\%$#]", command), command
        assert not re.search(r"[\^*?;()<>|&]", re.sub(r'"[^"]*"', "", command)), command
        assert mslex.split(command) == shlex.split(command)
    for command in commands_in(page):
        program, *words = shlex.split(command)
        if program == "tcmviz":
            parser = Parser(program, "")
            name = words.pop(0) if words and words[0] in _COMMANDS else "window"
            import_module(f"tcmviz.cli.{name}").add_arguments(parser)
            parser.parse_args(words)


def test_every_link_leads_to_a_file_and_a_heading_and_nothing_is_orphaned():
    reached = set()
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            assert target.is_file(), f"{page.name}: {link}"
            reached.add(target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
                assert anchor in anchors, f"{page.name}: {link}"
    assert {path for path in DOCS.rglob("*") if path.suffix in (".md", ".png", ".gif")} <= reached


def test_the_pages_that_the_source_cites_exist():
    sources = [ROOT / "launch.py", *(ROOT / "tcmviz").rglob("*.py"), *(ROOT / "tests").rglob("*.py")]
    cited = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert cited and all((ROOT / name).is_file() for name in cited)
