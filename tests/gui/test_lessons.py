import pytest

from tcmviz.gui.files.desk import Desk
from tcmviz.gui.files.memory import Memory, ready_session
from tcmviz.gui.lessons.guide import Guide
from tcmviz.gui.settling import settle
from tcmviz.lessons.reading import built_in_lessons
from tcmviz.workbench.tuning import tuning_of
from tests.gui.user import choose, click, layout_problems, mark, open_path, press, type_into


def start(window, path):
    open_path(window, path)
    settle(window.bridge)
    return Guide.of(window)


def test_a_lesson_asks_reveals_and_lets_the_user_wander(open_window):
    window = open_window()
    window.menus["Lessons"].aboutToShow.emit()
    choose(window, "1. What a region is")
    guide = window.findChild(Guide)
    assert not window.rail.control("delta").isVisible()
    click(window, guide.steering.next)
    type_into(window, window.rail.control("delta").box, "20")
    click(window, guide.steering.come_back)
    assert (window.bench.significance, guide.steering.come_back.isVisible()) == (0.05, False)
    press(window, "PgDown")
    assert guide.steering.next.text() == "Reveal"
    click(window, guide.card.choices[0][0])
    assert guide.card.outcome.text() == "✕ Not so. The answer: Several labels"
    press(window, "PgUp")
    assert guide.card.question.isVisible()
    click(window, guide.steering.all_controls)
    assert window.rail.control("lag").isVisible()
    click(window, guide.card.close_button)
    assert not guide.card.isVisible()


def test_a_lesson_never_saves_over_the_open_file_and_offers_it_back(open_window, tmp_path):
    window, path = open_window(data="wave", n=80, lag=3), tmp_path / "mine.json"
    desk, mine = Desk.of(window), window.bench.wanted
    desk.save_to(path)
    type_into(window, window.rail.control("lag").box, "4")
    assert window.isWindowModified()
    for lesson in built_in_lessons()[:2]:
        guide = start(window, lesson)
        assert desk.path is None
        click(window, guide.card.close_button)
    click(window, window.notice_bar.remedy)
    assert (window.bench.wanted.source, window.bench.wanted.teacher.lag.trials) == (mine.source, 4)
    assert (desk.path, window.isWindowModified()) == (path, True)


def test_quitting_in_a_lesson_keeps_the_users_own_experiment(open_window):
    window = open_window(data="wave", n=80, lag=77)
    Memory(window)
    mine = window.bench.session
    start(window, built_in_lessons()[0])
    window.close()
    assert ready_session() == mine


def test_the_ideal_teacher_knows_more_than_a_very_lazy_one(open_window):
    window = open_window(n=50)
    start(window, built_in_lessons()[7])
    plot = window.stage.panel("labels-known").plot
    ideal = mark(plot, "ideal teacher")
    assert (ideal.x[-1] - 1, ideal.y[-1]) == (plot.y_axis.high, plot.y_axis.high)


def test_a_new_experiment_ends_the_lesson(open_window):
    window = open_window()
    guide = start(window, built_in_lessons()[0])
    press(window, "Ctrl+N")
    assert (guide.player, window.bench.notice) == (None, None)
    assert window.rail.control("lag").isVisible()


def test_a_slide_about_tuning_shows_its_own_study(open_window):
    window = open_window(n=50)
    tuning = tuning_of(window.bench)
    tuning.growing, tuning.seeds = True, 3
    guide = start(window, built_in_lessons()[4])
    while window.bench.tab != "tuning":
        press(window, "PgDown")
    assert (tuning.reading.best.name, tuning.seeds) == ("K = 30", 20)
    tuning.criterion = "size"
    settle(window.bridge)
    click(window, guide.steering.come_back)
    assert tuning.reading.criterion.key == "uncertain"


@pytest.mark.parametrize("path", built_in_lessons(), ids=lambda path: path.stem)
def test_every_slide_fits_a_small_projector(open_window, path):
    window = open_window(n=50)
    guide = start(window, path)
    for index, slide in enumerate(guide.player.lesson.slides):
        assert (guide.player.index, window.bridge.view.experiment) == (index, slide.session.experiment)
        assert not layout_problems(window), slide.text
        assert window.rail.scroller.verticalScrollBar().maximum() == 0, slide.text
        if not guide.player.at_end:
            press(window, "PgDown")


def test_digits_stand_in_where_usps_is_not_at_hand(open_window):
    window = open_window()
    guide = start(window, next(path for path in built_in_lessons() if "usps" in path.name))
    assert window.bench.wanted.source.name == "digits"
    assert guide.card.download.isVisible()


def test_a_lecturers_text_stays_text_and_a_wrong_page_is_refused(open_window, tmp_path):
    window, path = open_window(), tmp_path / "own.toml"
    path.write_text('format = 1\ntitle = "<b>x"\n[[steps]]\ntext = "a"\npage = "nowhere"')
    assert start(window, path).player is None
    assert "choose from overview" in window.notice_bar.text.text()
    path.write_text('format = 1\ntitle = "<b>x"\n[[steps]]\ntext = "a"')
    title = start(window, path).card.title
    assert (title.text(), title.textFormat().name) == ("<b>x", "PlainText")
