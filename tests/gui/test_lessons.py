import pytest

from tcmviz.formats.lessons.course import LECTURES
from tcmviz.formats.lessons.reading import built_in_lessons
from tcmviz.gui.appearance import Appearance
from tcmviz.gui.files.autosave import Autosave, ready_session
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.lessons.step_dialog import StepDialog
from tcmviz.workbench.tuning import Tuning
from tests.gui.user import (
    choose,
    click,
    control_named,
    layout_problems,
    open_path,
    press,
    type_into,
    words_in,
)
from tests.settling import settle


def start(window, path):
    open_path(window, path)
    settle(window.bridge)
    return LessonController.of(window)


def test_a_lesson_asks_reveals_and_lets_the_user_wander(open_window):
    window = open_window()
    window.menus["Lessons"].aboutToShow.emit()
    choose(window, "What a region is\tlesson 2")
    lessons = window.findChild(LessonController)
    assert not control_named(window, "delta").isVisible()
    click(window, lessons.navigation.next)
    type_into(window, control_named(window, "delta").box, "20")
    click(window, lessons.navigation.come_back)
    assert (window.bench.delta, lessons.navigation.come_back.isVisible()) == (0.05, False)
    press(window, "PgDown")
    assert lessons.navigation.next.text() == "Reveal"
    click(window, lessons.card.choices[1][0])
    assert lessons.card.outcome.text() == "✕ Not so. The answer: Both labels"
    press(window, "PgUp")
    assert lessons.card.question.isVisible()
    click(window, lessons.navigation.all_controls)
    assert control_named(window, "lag").isVisible()
    click(window, lessons.card.close_button)
    assert not lessons.card.isVisible()


def test_a_number_is_asked_for_and_why_keeps_the_secret(open_window, tmp_path):
    window, path = open_window(n=50), tmp_path / "own.toml"
    path.write_text(
        'format = 2\ntitle = "Mine"\n[[steps]]\nexperiment = { n = 50 }\ntrial = 40\nconceal = true\n'
        'text = "*Look*:\\n- one\\n- two"\nquestion = "How many?"\nanswer = "3/8"\n'
        'reveal = { text = "So.", page = "why", candidate = 2 }'
    )
    card = start(window, path).card
    press(window, "3")
    assert (card.number.text(), window.bench.tab) == ("3", "live")
    click(window, window.panel_area.panel("trial").why)
    words = words_in(window.panel_area)
    assert "Hidden until" in words and "Γ = ?" in words
    assert not window.panel_area.panel("why-p-values").candidate.isVisible()
    type_into(window, card.number, "some")
    assert card.question.isVisible() and "not a number" in window.notice_bar.text.text()
    type_into(window, card.number, "0.375")
    assert (card.outcome.text(), window.bench.notice) == ("✓ Yes: 3/8", None)
    assert window.panel_area.panel("why-p-values").candidate.isVisible()
    assert window.bench.focus.candidate == 1


def test_a_lesson_is_written_from_the_window_and_follows_its_file(open_window, tmp_path):
    window, path = open_window(data="wave", n=60), tmp_path / "Late labels.toml"
    bench, sessions = window.bench, []
    for lag in ("0", "7"):
        type_into(window, control_named(window, "lag").box, lag)
        choose(window, "Add this view as a step…")
        dialog = window.findChild(StepDialog)
        dialog.path = path
        click(window, dialog.add)
        assert "some words" in dialog.complaint.text()
        dialog.words.setPlainText(f"A lag of *{lag}*")
        click(window, dialog.add)
        sessions.append(bench.session)
    click(window, window.notice_bar.remedy)
    lessons = LessonController.of(window)
    assert [slide.session for slide in lessons.player.lesson.slides] == sessions
    assert (lessons.card.title.text(), lessons.player.index) == ("Late labels", 1)

    def edit(old, new):
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
        lessons.watcher.timeout.emit()
        settle(window.bridge)

    bench.seek(5)
    edit("A lag", "A delay")
    assert "A delay of <em>7" in lessons.card.text.text() and bench.trial == 5
    edit("lag = 7", "lag = = 12")
    assert "cannot be opened" in bench.notice.text and lessons.player.index == 1
    edit("= =", "=")
    assert (bench.wanted.teacher.lag.trials, bench.notice) == (12, None)


def test_steps_get_titles_and_questions_and_are_edited_moved_and_deleted(open_window, tmp_path):
    window, path = open_window(n=60), tmp_path / "mine.toml"
    path.write_text('format = 3\ntitle = "Mine"\n[[steps]]\nexperiment = { n = 60 }\ntext = "Opening"')
    lessons = start(window, path)

    def outline():
        return [(slide.text, slide.session.delta) for slide in lessons.player.lesson.slides]

    window.bench.set_delta(0.2)
    choose(window, "Add this view as a step…")
    dialog = window.findChild(StepDialog)
    dialog.lesson_title.setText("Levels")
    dialog.title.setText("A larger level")
    for box, text in ((dialog.words, "Ask"), (dialog.question, "More?"), (dialog.choices, "No\nYes")):
        box.setPlainText(text)
    dialog.reveal.setPlainText("Tell")
    click(window, dialog.add)
    assert "from 1 to 2" in dialog.complaint.text()
    dialog.answer.setText("2")
    click(window, dialog.add)
    click(window, window.notice_bar.remedy)
    assert (lessons.card.title.text(), lessons.card.heading.text()) == ("Levels", "A larger level")
    click(window, lessons.card.choices[1][0])
    assert lessons.card.outcome.text() == "✓ Yes: Yes"
    window.bench.set_delta(0.3)
    choose(window, "Edit this step…")
    dialog.reveal.setPlainText("Told")
    click(window, dialog.takes_view)
    click(window, dialog.add)
    choose(window, "Move this step earlier")
    assert outline() == [("Ask", 0.2), ("Told", 0.3), ("Opening", 0.05)]
    choose(window, "Delete this step")
    assert outline() == [("Opening", 0.05)]
    click(window, window.notice_bar.remedy)
    assert len(outline()) == 3


def test_a_presented_lesson_has_large_words_and_leaves_the_room_to_the_picture(open_window):
    window = open_window(n=50)
    card = start(window, built_in_lessons()[0]).card
    usual, area = card.text.font().pixelSize(), window.panel_area.size()
    window.findChild(Appearance).presenting.setChecked(True)
    window.findChild(Appearance).restyle()
    settle(window.bridge)
    assert card.text.font().pixelSize() > usual
    assert window.panel_area.width() > area.width() and window.panel_area.height() > area.height()
    assert not layout_problems(window) and window.sidebar.scroller.verticalScrollBar().maximum() == 0


def test_a_lesson_never_saves_over_the_open_file_and_offers_it_back(open_window, tmp_path):
    window, path = open_window(data="wave", n=80, lag=3), tmp_path / "mine.json"
    files, mine = FileController.of(window), window.bench.wanted
    files.saver.save_to(path)
    type_into(window, control_named(window, "lag").box, "4")
    assert window.isWindowModified()
    for lesson in built_in_lessons()[:2]:
        lessons = start(window, lesson)
        assert window.bench.document.path is None
        click(window, lessons.card.close_button)
    click(window, window.notice_bar.remedy)
    assert (window.bench.wanted.source, window.bench.wanted.teacher.lag.trials) == (mine.source, 4)
    assert (window.bench.document.path, window.isWindowModified()) == (path, True)


def test_quitting_in_a_lesson_keeps_the_users_own_experiment(open_window):
    window = open_window(data="wave", n=80, lag=77)
    Autosave.of(window).make_resumable()
    mine = window.bench.session
    start(window, built_in_lessons()[0])
    window.close()
    assert ready_session() == mine


def test_the_menu_and_the_next_lesson_follow_the_lectures(open_window):
    window = open_window(n=50)
    menu, lessons = window.menus["Lessons"], LessonController.of(window)
    menu.aboutToShow.emit()
    aim, _, *entries = menu.actions()[2].menu().actions()
    assert (aim.text(), len(entries)) == (LECTURES[2].aim, len(LECTURES[2].numbers))
    entries[-1].trigger()
    settle(window.bridge)
    lessons.player.go_to(len(lessons.player.lesson.slides))
    press(window, "PgDown")
    assert lessons.player.lesson.path == LECTURES[3].lessons[0].path


def test_a_new_experiment_ends_the_lesson(open_window):
    window = open_window()
    lessons = start(window, built_in_lessons()[0])
    press(window, "Ctrl+N")
    assert (lessons.player, window.bench.notice) == (None, None)
    assert control_named(window, "lag").isVisible()


def test_a_slide_about_tuning_shows_its_own_study(open_window):
    window = open_window(n=50)
    tuning = window.bench.part(Tuning)
    tuning.growing, tuning.seeds = True, 3
    lessons = start(window, built_in_lessons()[5])
    while window.bench.tab != "tuning":
        press(window, "PgDown")
    assert (tuning.result.best.name, tuning.seeds) == ("K = 30", 20)
    tuning.criterion = "size"
    settle(window.bridge)
    click(window, lessons.navigation.come_back)
    assert tuning.result.criterion.key == "uncertain"


@pytest.mark.parametrize("path", built_in_lessons(), ids=lambda path: path.stem)
def test_every_slide_fits_a_small_projector(open_window, path, monkeypatch):
    # More seeds or runs would take the same room, and much longer.
    monkeypatch.setattr("tcmviz.workbench.tuning.DEFAULT_SEEDS", 2)
    monkeypatch.setattr("tcmviz.workbench.many_runs.DEFAULT_RUNS", 5)
    window = open_window(n=50)
    lessons = start(window, path)
    for index, slide in enumerate(lessons.player.lesson.slides):
        assert (lessons.player.index, window.bridge.view.experiment) == (index, slide.session.experiment)
        assert not layout_problems(window), slide.text
        assert window.sidebar.scroller.verticalScrollBar().maximum() == 0, slide.text
        if not lessons.player.at_end:
            press(window, "PgDown")


def test_digits_stand_in_where_usps_is_not_at_hand(open_window):
    window = open_window()
    lessons = start(window, next(path for path in built_in_lessons() if "usps" in path.name))
    assert window.bench.wanted.source.name == "digits"
    assert lessons.card.download.isVisible()


def test_a_lecturers_text_stays_text_and_a_wrong_page_is_refused(open_window, tmp_path):
    window, path = open_window(), tmp_path / "own.toml"
    path.write_text('format = 1\ntitle = "<b>x"\n[[steps]]\ntext = "a"\npage = "nowhere"')
    assert start(window, path).player is None
    assert "choose from overview" in window.notice_bar.text.text()
    path.write_text('format = 1\ntitle = "<b>x"\n[[steps]]\ntext = "a"')
    title = start(window, path).card.title
    assert (title.text(), title.textFormat().name) == ("<b>x", "PlainText")
