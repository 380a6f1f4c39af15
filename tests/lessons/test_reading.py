import html

import pytest

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import load_lesson
from tcmviz.predictors.neighbours import Ratio
from tcmviz.support.progress import Progress
from tests.experiments import experiment
from tests.manual import DOCS, examples_in
from tests.shared_files import FIXTURES

HEAD = 'format = 1\ntitle = "Mine"\n'
TWO_STEPS = '[[steps]]\ntext = """\n[[steps]]\ndelta = 1"""\n[[steps]]\ntext = "b"\n'
QUESTION = 'format = 2\ntitle = "Mine"\n[[steps]]\ntext = "a"\nquestion = "b"\nreveal = { text = "c" }\n'


def lesson_of(folder, text, encoding="utf-8"):
    (folder / "mine.toml").write_bytes(text.encode(encoding))
    return load_lesson(folder / "mine.toml", Progress(), usps_wanted=False)


def test_the_documented_example_opens_and_settings_carry_over(tmp_path):
    asked, revealed = lesson_of(tmp_path, examples_in(DOCS / "guides" / "teach.md", "toml")[0]).slides
    assert asked.session.experiment == experiment(data="wave", n=2000, seed=1)
    assert revealed.session.experiment == experiment(data="wave", n=2000, seed=1, lag=200)
    assert (revealed.session.trial, revealed.controls, revealed.answer, asked.answer) == (
        2000,
        ("lag",),
        1,
        None,
    )


def test_a_table_is_found_beside_a_lesson_saved_by_notepad(tmp_path):
    rows = "".join(f"{index % 7}.5,{'ab'[index % 2]}\n" for index in range(30))
    (tmp_path / "class.csv").write_text(f"x,label\n{rows}")
    text = HEAD + '[[steps]]\ntext = "δ"\nexperiment = { data = "class.csv" }\n'
    slide = lesson_of(tmp_path, text.replace("\n", "\r\n"), "utf-8-sig").slides[0]
    assert (slide.text, slide.session.experiment.length) == ("δ", 30)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "format"),
        ("title = ", "line 1|end of document"),
        ('format = 4\ntitle = "x"', "newer tcmviz"),
        (HEAD + '[[steps]]\ntext = "a"\ndelat = 0.1', "step 1, line 5, `delat` is not a key.*mean `delta`"),
        (HEAD + TWO_STEPS + 'delta = "5%"', "step 2, line 9, `delta` must be a number, not text"),
        (HEAD + TWO_STEPS + "delta = 5%", "step 2, line 9 is not valid TOML"),
        (HEAD + TWO_STEPS + 'question = "c"\n[steps.reveal]\ntext = ""', "line 11, `text` cannot be empty"),
        (HEAD + TWO_STEPS + "[[steps]]", "step 3, line 9, `text` is missing"),
        (HEAD + 'steps = [{ text = "a" }, { text = 1 }]', "in step 2, `text` must be text"),
        (HEAD + '[[steps]]\ntext = "a"\ncontrols = ["volume"]', "volume"),
        (HEAD + '[[steps]]\ntext = "a"\n[[steps]]\ntext = "b"\ndelta = 5', "Step 2, line 5 of.*5% is 0.05"),
        (HEAD + '[[steps]]\ntext = "a"\nexperiment = { lag = -1 }', "Step 1.*Lag"),
        (HEAD + '[[steps]]\ntext = "a"\nprobe = [0.1, 0.2]', "Step 1.*2 numbers and the data 1 feature"),
        (HEAD + '[[steps]]\ntext = "a"\nprobe = [1]\nexperiment = { data = "iris" }', "a line or a plane"),
        (HEAD + '[[steps]]\ntext = "a"\nprobe = [nan]', "`probe` cannot be nan"),
        (HEAD + '[[steps]]\ntext = "a"\nprobe = [-inf]', "`probe` cannot be -inf"),
        (HEAD + '[[steps]]\ntext = "a"\nquestion = "b"', "reveal"),
        (HEAD + '[[steps]]\ntext = "a"\nquestion = "b"\nchoices = ["c"]\nreveal = { text = "d" }', "answer"),
        (QUESTION + 'answer = "three"', "Step 1.*'three' is not a number"),
        (QUESTION + 'answer = "1/0"', "not a number"),
        (QUESTION + "answer = inf", "not a number"),
        (QUESTION + "tolerance = 0.1", "numeric `answer`"),
        (QUESTION + 'choices = ["x", "y"]\nanswer = 1.5', "from 1 to 2"),
        (QUESTION + "candidate = 9", "`candidate` cannot be 9"),
    ],
)
def test_a_faulty_lesson_is_refused_by_name_and_cause(tmp_path, text, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        lesson_of(tmp_path, text)
    assert "mine.toml" in str(refusal.value)


@pytest.mark.parametrize(
    ("keys", "right", "wrong"),
    [
        ('answer = "3/8"', ["3/8", " 6 / 16", ".375", "0,375", "0.38", "37.5 %"], ["0.4", "37.5", "2/8"]),
        ('answer = "5%"', ["5", "5%", "0.05", "1/20"], ["6", "500%", "0.05%"]),
        ("answer = 1000", ["1,000", "1e3"], ["1001", "1"]),
        ("answer = 0\ntolerance = 0.1", ["−0.1", "0"], ["0.11"]),
    ],
)
def test_a_number_is_right_however_it_is_typed(tmp_path, keys, right, wrong):
    asked, revealed = lesson_of(tmp_path, QUESTION + keys).slides
    assert [guess for guess in right + wrong if revealed.accepts(guess)] == right
    assert revealed.answer_text and not asked.answer_text


def test_words_gain_emphasis_and_lists_and_nothing_else(tmp_path):
    lesson = lesson_of(tmp_path, QUESTION)
    assert lesson.html("*a* **b** K_n \\*\n- c").replace("\n", "") == (
        "<p><em>a</em> <strong>b</strong> K_n *</p><ul><li>c</li></ul>"
    )
    for words in (
        '<img src="a.png">',
        "![a](a.png)",
        "[a](b.html)",
        "<file:a>",
        "[a]: b\n[a]",
        "&lt;",
        "# a",
    ):
        assert lesson.html(words).strip() == f"<p>{html.escape(words)}</p>"


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("2*3*4 and (1-δ)*n*2", "2*3*4 and (1-δ)*n*2"),
        ("the *k*th, un**like**ly", "the <em>k</em>th, un<strong>like</strong>ly"),
        (
            "这是**“重点”**。**注意：**后面*斜体*字",
            "这是<strong>“重点”</strong>。<strong>注意：</strong>后面<em>斜体</em>字",
        ),
    ],
)
def test_products_stay_as_typed_and_chinese_gains_emphasis(tmp_path, words, shown):
    assert lesson_of(tmp_path, QUESTION).html(words).strip() == f"<p>{shown}</p>"


def test_the_window_and_the_page_each_add_their_own_words(tmp_path):
    text = QUESTION.replace('text = "a"', 'text = "a"\nwindow_text = "Drag."\npage_text = "Slide."')
    lesson = lesson_of(tmp_path, f'language = "pt-BR"\n{text}')
    assert [(each.text, each.page_text) for each in lesson.slides] == [
        ("a\n\nDrag.", "a\n\nSlide."),
        ("c", None),
    ]
    assert lesson.language == "pt-BR"
    with pytest.raises(Refusal, match="language"):
        lesson_of(tmp_path, f'language = "in Portuguese"\n{text}')


def test_a_format_1_lesson_shows_as_written(tmp_path):
    text = QUESTION.replace("= 2", "= 1").replace('"a"', '"*a* <b>\\n- c"') + "answer = 2"
    lesson = lesson_of(tmp_path, text)
    assert lesson.html(lesson.slides[0].text) == "<p>*a* &lt;b&gt; - c</p>"
    assert not lesson.slides[1].answer_text


def test_a_format_1_lesson_keeps_the_predictor_and_the_moons_that_it_was_written_for():
    lesson = load_lesson(FIXTURES / "version-1-lesson.toml", Progress(), usps_wanted=False)
    assert lesson.slides[-1].session.experiment.predictor == Ratio(3)
    assert lesson.slides[-1].session.experiment.source.noise_in_force == 0.1
