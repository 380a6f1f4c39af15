"""Several models' outputs for the same rows: read, paired, compared, saved and opened again."""

import shutil

import numpy as np
import pandas as pd
import pytest

import tcmviz
from tcmviz.cli.main import main
from tcmviz.errors import Refusal
from tcmviz.formats.export.recipes import as_command
from tcmviz.options.building import build_experiment
from tcmviz.options.recovering import options_of
from tcmviz.sweep.advice import caveats

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # How the frames were read.

ROWS, NAMES = 300, ["cat", "dog", "fox"]
CODES = np.random.default_rng(0).integers(3, size=ROWS)
LABELS = np.array(NAMES)[CODES]


def outputs(skill, seed):
    shares = np.exp(np.random.default_rng(seed).normal(size=(ROWS, 3)) + skill * np.eye(3)[CODES])
    return shares / shares.sum(axis=1, keepdims=True)


WEAK, STRONG = outputs(1, 1), outputs(3, 2)


def columns(pattern, shares):
    return dict(zip(map(pattern.format, NAMES), shares.T, strict=True))


def frame():
    both = columns("rf_prob_{}", WEAK) | columns("nn_prob_{}", STRONG)
    return pd.DataFrame({"truth": LABELS, "ward": ["secret a", "secret b"] * (ROWS // 2), **both})


def assert_runs_as(experiment, **models):
    """Each model must give the p-values that its outputs give alone."""
    assert experiment.source.facts.models == tuple(models)
    for name, shares in models.items():
        alone = tcmviz.run(model_outputs=shares, y=LABELS)
        np.testing.assert_allclose(tcmviz.run(experiment, use_model=name).p_values, alone.p_values)


@pytest.fixture
def files(tmp_path):
    for name, shares in (("old", WEAK), ("new", np.log(STRONG) + 2)):
        (tmp_path / "work" / name).mkdir(parents=True)
        np.save(tmp_path / "work" / name / "scores.npy", shares)
    np.save(tmp_path / "work/y.npy", LABELS)
    work = tmp_path / "work"
    return tcmviz.make_experiment(
        work / "old/scores.npy", label_file=work / "y.npy", versus=work / "new/scores.npy", use_model="new"
    )


def test_models_in_one_table_are_found_and_named_unasked(tmp_path):
    frame().to_csv(tmp_path / "two.csv", index=False)
    experiment = tcmviz.make_experiment(tmp_path / "two.csv")
    assert_runs_as(experiment, rf=WEAK, nn=STRONG)
    assert build_experiment(options_of(experiment)) == experiment
    assert tcmviz.make_experiment(tmp_path / "two.csv", model_outputs="nn_*").source.facts.models == ()


def test_a_dict_takes_arrays_or_patterns():
    assert_runs_as(tcmviz.make_experiment(model_outputs={"a": WEAK, "b": STRONG}, y=LABELS), a=WEAK, b=STRONG)
    patterns = {"b": "nn_*", "a": [*columns("rf_prob_{}", WEAK)]}
    assert_runs_as(tcmviz.make_experiment(frame(), label="truth", model_outputs=patterns), b=STRONG, a=WEAK)


def test_a_second_file_is_paired_by_identifier_and_its_gaps_leave_both_models(tmp_path):
    ids = {"id": [f"case{n}" for n in range(ROWS)]}
    pd.DataFrame({**ids, "truth": LABELS, **columns("p_{}", WEAK)}).to_csv(tmp_path / "a.csv", index=False)
    second = pd.DataFrame({**ids, **columns("p_{}", STRONG)}).iloc[:, ::-1]
    second.iloc[:0:-1].to_csv(tmp_path / "b.csv", index=False)
    first = tcmviz.run(tmp_path / "a.csv", versus=tmp_path / "b.csv", order="file")
    other = tcmviz.run(first, use_model="b")
    np.testing.assert_allclose(first.stream.examples.objects, WEAK[1:])
    np.testing.assert_allclose(other.stream.examples.objects, STRONG[1:])


def test_a_file_whose_labels_are_in_another_order_is_refused(tmp_path):
    for name, shares, step in (("a", WEAK, 1), ("b", STRONG, -1)):
        table = pd.DataFrame({"truth": LABELS, **columns("p_{}", shares)})
        table[::step].to_csv(tmp_path / f"{name}.csv", index=False)
    with pytest.raises(Refusal, match=r"'b\.csv': Its label differs"):
        tcmviz.run(tmp_path / "a.csv", versus=tmp_path / "b.csv")


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"model_outputs": {"a": WEAK, "b": STRONG[1:]}}, "'b': It has 299 rows"),
        ({"model_outputs": {"a": WEAK, "b": STRONG[:, :2]}}, "In the model 'b'"),
        ({"model_outputs": {"a": WEAK, "b": STRONG}, "use_model": "c"}, "choose from 'a', 'b'"),
        ({"model_outputs": WEAK, "use_model": "a"}, "no other model"),
        ({"model_outputs": columns("{}", WEAK)}, "named after the labels"),
        ({"model_outputs": {}}, "a name of its own"),
    ],
)
def test_models_that_do_not_fit_are_refused(keywords, words):
    with pytest.raises(Refusal, match=words):
        tcmviz.run(y=LABELS, **keywords)


def test_a_sweep_pairs_the_models_on_the_same_shuffles():
    models = {"weak": WEAK, "strong": STRONG, "twin": WEAK.copy()}
    result = tcmviz.sweep_predictors(model_outputs=models, y=LABELS, predictors="outputs", seeds=6).at(0.05)
    table = result.to_frame()
    assert result.best.options[:2] == ["--use-model", "strong"]
    assert table.loc["weak, lac"].dropna().tolist()[:12] == table.loc["twin, lac"].dropna().tolist()[:12]
    assert any(each.startswith("The model “strong” beats the next best, “") for each in caveats(result))


def test_each_model_predicts_from_its_own_columns():
    trace = tcmviz.run(frame(), label="truth", use_model="nn")
    alone = tcmviz.run(frame(), label="truth", model_outputs="nn_*")
    new = frame().drop(columns="truth")[:20]
    np.testing.assert_array_equal(tcmviz.predict(trace, new).p_values, tcmviz.predict(alone, new).p_values)


def test_saved_arrays_keep_every_model_and_no_private_column(tmp_path):
    groups = np.arange(ROWS) % 2
    tcmviz.save(tcmviz.make_experiment(frame(), label="truth", use_model="nn"), tmp_path / "e.json")
    assert tcmviz.load(tmp_path / "e.json").source.facts.model == "nn"
    assert_runs_as(tcmviz.load(tmp_path / "e.json"), rf=WEAK, nn=STRONG)
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.iterdir())
    grouped = tcmviz.run(tcmviz.load(tmp_path / "e.json"), by_group=groups)
    tcmviz.save(grouped, tmp_path / "e.json")
    assert len([*tmp_path.glob("*.npz")]) == 2
    np.testing.assert_array_equal(tcmviz.run(tmp_path / "e.json").p_values, grouped.p_values)
    assert tcmviz.run(tmp_path / "e.json", use_model="rf").experiment.by_group == "group"


def test_saved_files_move_together_and_a_changed_one_is_refused(files, tmp_path):
    assert build_experiment(options_of(files)) == files
    assert "--use-model new" in as_command(files, 0.05)
    tcmviz.save(files, tmp_path / "work/e.json")
    for name in ("moved", "changed"):
        shutil.copytree(tmp_path / "work", tmp_path / name)
    shutil.rmtree(tmp_path / "work")
    assert_runs_as(tcmviz.load(tmp_path / "moved/e.json"), old=WEAK, new=STRONG)
    np.save(tmp_path / "changed/new/scores.npy", WEAK)
    with pytest.raises(Refusal, match=r"scores\.npy has changed"):
        tcmviz.run(tmp_path / "changed/e.json")


def test_the_sweep_command_compares_the_models_of_a_saved_experiment(files, tmp_path, capsys):
    tcmviz.save(files, tmp_path / "e.json")
    main(["sweep", str(tmp_path / "e.json"), "--seeds", "6"])
    assert "The model “new” beats “old”" in capsys.readouterr().out
