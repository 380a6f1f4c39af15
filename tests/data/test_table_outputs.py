"""A trained model's outputs, as the usual tools write them and as Python hands them over."""

import io
import json

import duckdb
import numpy as np
import pandas as pd
import pytest

import tcmviz
from tcmviz.data.new_rows import new_objects
from tcmviz.data.tables.choices import NeedsChoice
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress
from tests.data.table_files import dataset_of, model, predictions, read, read_columns, report

P, Y = model(200)
NAMES = np.array(["ash", "elm", "oak"])
TRUE, SAID, LOGITS = NAMES[Y], NAMES[P.argmax(axis=1)], np.log(P) + 3 + Y[:, None]
P2, Y2 = model(200, 2)
TRUE2, SAID2 = np.array(["no", "yes"])[Y2], np.array(["no", "yes"])[P2.argmax(axis=1)]


def named(pattern, values=P, names=NAMES, order=(2, 0, 1)):
    return {pattern.format(names[column]): values[:, column] for column in order}


def numbered(pattern, values=P, first=0):
    return {pattern.format(first + column): own for column, own in enumerate(values.T)}


def csv(columns, **options):
    return pd.DataFrame(columns).to_csv(**{"index": False} | options)


def jsonl(columns):
    return pd.DataFrame(columns).to_json(orient="records", lines=True, double_precision=15)


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def ranked(row, names=NAMES):
    return [{"label": str(names[place]), "score": float(row[place])} for place in np.argsort(-row)]


def weka_text():
    def line(row):
        top, starred = P[row].argmax(), [f"{p:.6f}" for p in P[row]]
        starred[top] = f"*{starred[top]}"
        cells = (
            row % 20 + 1,
            f"{Y[row] + 1}:{TRUE[row]}",
            f"{top + 1}:{SAID[row]}",
            "" if top == Y[row] else "+",
        )
        return "{:>9} {:>10} {:>10} {:>7}   ".format(*cells) + ",".join(starred) + " \n"

    head = "=== Predictions on test data ===\n\n    inst#     actual  predicted error distribution\n"
    return (
        head
        + "".join(map(line, range(len(Y))))
        + "\n=== Summary ===\n\nCorrectly Classified Instances  150  75 %\n"
    )


SPARK = [{"type": 1, "values": row} for row in P.tolist()]
WRITTEN = {
    "scikit-learn, bare frame": lambda: csv(
        {**numbered("{}"), "y_true": Y, "y_pred": P.argmax(1)}, index=True
    ),
    "scikit-learn, classes_": lambda: csv({**named("{}"), "label": TRUE}),
    "scikit-learn, numbered words": lambda: csv({"y_test": TRUE, **numbered("proba_{}")}),
    "scikit-learn, log": lambda: csv({"target": TRUE, **named("log_prob_{}", np.log(P))}),
    "savetxt": lambda: csv({**numbered("{}"), "y": Y}, header=False, sep=" "),
    "beside features": lambda: csv({"age": LOGITS[:, 0] ** 2, "sex": Y2, "species": TRUE, **named("p_{}")}),
    "beside a maximum": lambda: csv({"truth": TRUE, **named("p_{}"), "p_max": P.max(axis=1)}),
    "percentages": lambda: csv({"actual": TRUE, **named("{} (%)", 100 * P)}),
    "percent signs": lambda: csv(
        {"actual": TRUE, **{k: [f"{100 * p:.5f}%" for p in v] for k, v in named("{}").items()}}
    ),
    "labels from 1": lambda: csv({"class": Y + 1, **numbered("p{}")}),
    "labels -1, 0, 1": lambda: csv({"label": Y - 1, **numbered("prob_{}")}),
    "PyTorch, logits": lambda: csv(
        {
            "path": [f"val/{i}.png" for i in range(200)],
            "target": Y,
            "pred": P.argmax(1),
            **numbered("logit_{}", LOGITS),
        }
    ),
    "PyTorch, printed tensors": lambda: csv(
        {"label": Y, "output": [f"tensor({row}, device='cuda:0')" for row in LOGITS.tolist()]}
    ),
    "PyTorch, npz": lambda: npz(logits=LOGITS, probs=P, labels=Y, preds=P.argmax(1), ids=np.arange(200)),
    "Keras, one-hot": lambda: npz(y_pred=P, y_true=np.eye(3)[Y]),
    "numpy in a cell": lambda: csv({"y": Y, "probs": list(P)}),
    "dict in a cell": lambda: csv(
        {"y": TRUE, "probs": [dict(zip(NAMES.tolist(), row, strict=True)) for row in P]}
    ),
    "Hugging Face, Trainer": lambda: npz(predictions=LOGITS.astype("f4"), label_ids=Y),
    "Hugging Face, dataset": lambda: jsonl(
        {"text": [f"a line of text {i}" for i in range(200)], "label": Y, "logits": LOGITS.tolist()}
    ),
    "Hugging Face, LABEL_0": lambda: csv(
        {"label": Y, "pred": [ranked(row, ["LABEL_0", "LABEL_1", "LABEL_2"]) for row in P]}
    ),
    "Hugging Face, numbered truth": lambda: jsonl(
        {"label": Y, "scores": [ranked(row, ["oak", "ash", "elm"]) for row in P]}
    ),
    "Hugging Face, zero-shot": lambda: jsonl(
        {
            "gold": TRUE,
            "labels": [NAMES[np.argsort(-row)].tolist() for row in P],
            "scores": np.sort(P)[:, ::-1].tolist(),
        }
    ),
    "Hugging Face, JSON list": lambda: json.dumps(
        [{"reference": str(true), "output": ranked(row)} for true, row in zip(TRUE, P, strict=True)], indent=1
    ),
    "Spark, JSON": lambda: jsonl(
        {
            "features": [{"type": 1, "values": [i, 0.5]} for i in range(200)],
            "label": Y * 1.0,
            "probability": SPARK,
            "prediction": P.argmax(1) * 1.0,
        }
    ),
    "Spark, toPandas": lambda: csv(
        {
            "label": Y * 1.0,
            "rawPrediction": (20 * P).tolist(),
            "probability": [f"DenseVector({row})" for row in P.tolist()],
            "prediction": P.argmax(1) * 1.0,
        }
    ),
    "caret": lambda: csv(
        {
            "pred": SAID,
            "obs": TRUE,
            **named("{}"),
            "rowIndex": np.arange(200),
            "mtry": 2,
            "Resample": [f"Fold{i % 5}" for i in range(200)],
        },
        index=True,
        quoting=2,
    ),
    "tidymodels": lambda: csv(
        {
            "id": [f"Fold{i % 10:02}" for i in range(200)],
            ".pred_class": SAID,
            **named(".pred_{}"),
            ".row": np.arange(200),
            "tree": TRUE,
            ".config": "Model1",
        }
    ),
    "mlr3, write.csv2": lambda: csv(
        {"row_ids": np.arange(200), "truth": TRUE, "response": SAID, **named("prob.{}")}, sep=";", decimal=","
    ),
    "H2O": lambda: csv({"predict": P.argmax(1), **numbered("p{}"), "kind": Y}),
    "KNIME": lambda: csv({"kind": TRUE, **named("P (kind={})"), "Prediction (kind)": SAID}),
    "Weka, text": weka_text,
    "Weka, ARFF": lambda: (
        "@relation r\n@attribute class {ash,elm,oak}\n@attribute classification {ash,elm,oak}\n"
        + "".join(f"@attribute distribution_{name} numeric\n" for name in NAMES)
        + "@data\n"
        + csv({"a": TRUE, "b": SAID, **numbered("{}")}, header=False)
    ),
}
WRITTEN_FOR_TWO = {
    "y_score": lambda: csv({"y_true": Y2, "y_score": P2[:, 1]}),
    "npz of vectors": lambda: npz(y_true=Y2, y_prob=P2[:, 1]),
    "the first label's": lambda: csv({"truth": TRUE2, "prob": P2[:, 0], "pred": SAID2}),
    "one logit": lambda: csv({"label": Y2, "logit": np.log(P2[:, 1] / P2[:, 0])}),
    "labels -1 and +1": lambda: csv({"label": 2 * Y2 - 1, **numbered("p_{}", P2)}),
    "true and false": lambda: csv({"churned": Y2 == 1, **numbered("prob_{}", P2)}),
    "Hugging Face, top label": lambda: csv({"true_label": TRUE2, "label": SAID2, "score": P2.max(axis=1)}),
    "Hugging Face, top dict": lambda: jsonl(
        {"gold": TRUE2, "output": [ranked(row, ["no", "yes"])[0] for row in P2]}
    ),
    "PyCaret": lambda: csv(
        {"age": LOGITS[:, 0], "bought": TRUE2, "prediction_label": SAID2, "prediction_score": P2.max(axis=1)}
    ),
    "Weka, default": lambda: csv(
        {
            "inst#": np.arange(200),
            "actual": [f"{y + 1}:{n}" for y, n in zip(Y2, TRUE2, strict=True)],
            "predicted": [f"{y + 1}:{n}" for y, n in zip(P2.argmax(1), SAID2, strict=True)],
            "error": np.where(TRUE2 == SAID2, "", "+"),
            "prediction": P2.max(axis=1),
        }
    ),
    "R's names": lambda: csv(
        {"obs": np.array(["not spam", "spam"])[Y2], "spam": P2[:, 1], "not.spam": P2[:, 0]}
    ),
}


@pytest.mark.parametrize("tool", [*WRITTEN, *WRITTEN_FOR_TWO])
def test_what_each_tool_writes_opens_with_no_options_and_serves_as_new_rows(tmp_path, tool):
    outputs, labels = (P, Y) if tool in WRITTEN else (P2, Y2)
    dataset = read(tmp_path, (WRITTEN | WRITTEN_FOR_TWO)[tool]()).dataset
    assert dataset.model_outputs and dataset.labels.tolist() == labels.tolist()
    np.testing.assert_allclose(dataset.objects, outputs, atol=2e-6)
    source = tcmviz.make_experiment(tmp_path / "table.csv").source
    assert np.array_equal(
        new_objects(tmp_path / "table.csv", dataset, source, Progress()).objects, dataset.objects
    )


def test_spark_s_vectors_in_parquet(tmp_path):
    (tmp_path / "a.jsonl").write_text(WRITTEN["Spark, JSON"]())
    duckdb.read_json(str(tmp_path / "a.jsonl")).write_parquet(str(tmp_path / "a.parquet"))
    np.testing.assert_allclose(dataset_of(tmp_path / "a.parquet").objects, P, atol=1e-12)


@pytest.mark.parametrize(
    "columns",
    [
        {"sand": 100 * P[:, 0], "silt": 100 * P[:, 1], "clay": 100 * P[:, 2], "class": TRUE},
        {"a": P[:, 0], "b": P[:, 1], "c": P[:, 2], "class": TRUE},
        {**numbered("x{}", LOGITS, 1), "y": Y + 1},
        {**numbered("score_{}", 50 + LOGITS % 7), "label": Y},
        {"score": P2[:, 1], "smoker": np.roll(Y2, 1), "label": Y2},
        {"score": P2[:, 1], "age": LOGITS[:, 0], "label": Y2},
        {"rain_probability": P2[:, 1], "wind": LOGITS[:, 0], "label": Y2},
        {**named("is_{}", np.eye(3, dtype=int)[np.roll(Y, 1)]), "mass": P[:, 0], "label": TRUE},
        {**named("p_{}"), "label": TRUE2},
    ],
    ids=["soil", "shares", "x1", "marks", "a smoker", "a score", "rain", "one-hot", "another label"],
)
def test_features_that_resemble_outputs_stay_features(tmp_path, columns):
    assert not read(tmp_path, csv(columns)).dataset.model_outputs


def test_shares_with_no_telling_name_are_offered_and_a_matrix_called_x_is_features(tmp_path):
    reading = read(tmp_path, csv({"a": P[:, 1], "b": P[:, 0], "c": P[:, 2], "class": TRUE}))
    assert reading.preview.offered_outputs == ("a", "b", "c") and "--model-outputs" in report(reading)
    chosen = read(tmp_path, (tmp_path / "table.csv").read_text(), model_outputs=("a", "b", "c"))
    assert np.allclose(chosen.dataset.objects, P) and "By their values" in report(chosen)
    for name in ("X", "embeddings"):
        assert not read(tmp_path, npz(**{name: P, "labels": Y})).dataset.model_outputs


@pytest.mark.parametrize(
    ("columns", "choices", "words"),
    [
        ({"label": Y, **numbered("prob_{}", np.sort(P)[:, ::-1])}, {}, "ranked"),
        ({"region": TRUE[::-1], **numbered("p_{}")}, {}, "Nothing shows.*--label-file"),
        ({"label": SAID, **named("p_{}")}, {}, "own prediction"),
        ({"label": ["yew", *TRUE[1:]], **named("p_{}")}, {}, "named after 'yew'.*--unlabelled"),
        ({"label": TRUE, **named("p_{}", P[:, ::-1])}, {}, "another order"),
        ({"label": Y, **numbered("p_{}", P[:, ::-1])}, {}, "another order"),
        ({"truth": TRUE, "score": P.max(axis=1)}, {"model_outputs": ("score",)}, "confidence"),
        ({"truth": TRUE2, "score": P2.max(axis=1)}, {"model_outputs": ("score",)}, "confidence"),
        (
            {"truth": TRUE, "output": [ranked(row)[:2] for row in P]},
            {"model_outputs": ("output",)},
            "top_k=None",
        ),
        (predictions(), {"model_outputs": ("share", "p_elm", "p_oak")}, "sum to"),
        (predictions(), {"label": "label", "model_outputs": ("label",)}, "is the label"),
        ({"label": Y, **numbered("z{}", LOGITS)}, {"model_outputs": ("z*",), "logits": False}, "hold"),
    ],
)
def test_a_doubt_is_one_question(tmp_path, columns, choices, words):
    with pytest.raises(NeedsChoice, match=words):
        read(tmp_path, csv(columns), **choices)


def test_outputs_give_the_p_values_of_arrays_and_can_be_turned_into_features(tmp_path, capsys):
    read_columns(tmp_path, columns := predictions())
    trace = tcmviz.run(tmp_path / "table.csv")
    told = capsys.readouterr().err
    assert "held-out" in told and "Left out (not a model output): 'share'" in told
    matrix = np.column_stack([columns[f"p_{name}"] for name in NAMES])
    assert np.array_equal(trace.p_values, tcmviz.run(model_outputs=matrix, y=columns["label"]).p_values)
    tcmviz.save(trace, tmp_path / "saved.json")
    assert tcmviz.load(tmp_path / "saved.json") == trace.experiment
    for options, count in (({"features": "p_*"}, 3), ({"model_outputs": False}, 4)):
        as_features = tcmviz.make_experiment(trace, **options)
        assert (as_features.predictor.kind, as_features.source.features) == ("universal", count)
        assert tcmviz.make_experiment(as_features, model_outputs="p_*") == trace.experiment


class Tensor:
    """As much of a PyTorch tensor with a gradient as matters here."""

    def __init__(self, values):
        self.values = np.asarray(values)

    def __array__(self, *args, **kwargs):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad.")

    def is_floating_point(self):
        return self.values.dtype.kind == "f"

    def numpy(self):
        return self.values

    detach = cpu = double = lambda self: self


@pytest.mark.parametrize(
    "outputs",
    [
        P,
        LOGITS,
        np.log(P).tolist(),
        100 * P,
        Tensor(LOGITS),
        [Tensor(row) for row in P],
        [ranked(row) for row in P],
        [dict(zip(NAMES[::-1], row[::-1], strict=True)) for row in P],
        [{"sequence": "text", "labels": NAMES[::-1].tolist(), "scores": row[::-1].tolist()} for row in P],
        pd.Series(P.tolist()),
        pd.Series(list(LOGITS)),
        pd.DataFrame(named("Prob{}", names=["Ash", "Elm", "Oak"])),
    ],
    ids=lambda outputs: type(outputs).__name__,
)
def test_what_python_hands_over_is_read_and_serves_as_new_rows(outputs):
    experiment = tcmviz.make_experiment(model_outputs=outputs, y=TRUE)
    dataset = experiment.source.dataset
    np.testing.assert_allclose(dataset.objects, P, rtol=1e-9)
    assert np.array_equal(
        new_objects(outputs, dataset, experiment.source, Progress()).objects, dataset.objects
    )


@pytest.mark.parametrize("stored", [lambda p: p, lambda p: p.round(2), lambda p: p.astype("f2").astype("f8")])
def test_probabilities_are_kept_as_given_and_the_caller_s_array_is_left_alone(stored):
    assert np.array_equal(dataset_of(model_outputs=stored(P), y=Tensor(Y)).objects, stored(P))
    logits = LOGITS.copy()
    dataset_of(model_outputs=logits, y=Y)
    assert np.array_equal(logits, LOGITS)


@pytest.mark.parametrize(
    ("row", "words"), [([-1.2, 0.1, 2], "hold −1.2 in row 8"), ([0.9, 0.8, 0], "sum to 1.7")]
)
def test_one_bad_row_is_refused_and_does_not_make_the_rest_logits(row, words):
    with pytest.raises(Refusal, match=words):
        dataset_of(model_outputs=np.vstack([P[:7], row, P[8:]]), y=Y)


def test_tiny_probabilities_stay_distinct_and_in_order():
    gaps = np.array([1, 50, 599, 601, 750, 751, 5_000, 5_001, 1e6, np.inf])
    logits = np.vstack([LOGITS, np.column_stack([0 * np.arange(10), -gaps, -gaps])])
    small = dataset_of(model_outputs=logits, y=[*Y, *[0] * 10]).objects[200:, 1]
    assert (
        (np.diff(small) < 0).all() and small[-2] > 0 == small[-1] and small[1] == pytest.approx(np.exp(-50))
    )


def test_unnamed_columns_are_in_scikit_learn_s_order_even_for_a_model_that_knows_nothing():
    words = np.array(["Zebra", "apple", "mango"])
    for labels in (Y, np.roll(Y, 1)):
        dataset = dataset_of(model_outputs=P, y=words[labels])
        assert dataset.label_names == ("apple", "mango", "Zebra") and np.array_equal(
            dataset.objects, P[:, [1, 2, 0]]
        )
    assert np.array_equal(dataset_of(model_outputs=P2, y=words[np.roll(Y2, 1)]).objects, P2[:, ::-1])


@pytest.mark.parametrize("count", [2, 10, 50])
def test_a_model_that_knows_nothing_is_not_taken_for_one_in_another_order(count):
    for seed in range(5):
        outputs, labels = model(1000, count, seed)
        assert np.array_equal(dataset_of(model_outputs=outputs, y=np.roll(labels, 1)).objects, outputs)


@pytest.mark.parametrize("column", [0, 1])
def test_one_column_will_do_for_two_labels(column):
    np.testing.assert_allclose(dataset_of(model_outputs=P2[:, column], y=TRUE2).objects, P2, atol=1e-14)


def test_a_numbered_label_may_be_absent_and_minus_one_may_mean_no_label_yet():
    dataset = dataset_of(model_outputs=P[Y != 1], y=Y[Y != 1])
    assert dataset.label_names == ("0", "1", "2") and np.array_equal(dataset.labels, Y[Y != 1])
    for outputs, labels in ((P, np.where(Y == 2, -1, Y)), (P2[:, 1], np.r_[Y2[:150], [-1] * 50])):
        assert np.array_equal(dataset_of(model_outputs=outputs, y=labels).labels, labels[labels >= 0])
    with pytest.raises(Refusal, match="2 labels and 3 columns"):
        dataset_of(model_outputs=P[Y != 1], y=TRUE[Y != 1])


def test_a_thousand_labels_are_read_once_over_and_no_more_are_taken(tmp_path):
    labels = np.arange(1500) % 1000
    logits = (
        np.random.default_rng(0).normal(size=(1500, 1001)).astype("f4") + 9 * np.eye(1001, dtype="f4")[labels]
    )
    np.save(tmp_path / "val_logits.npy", logits[:, :1000])
    np.save(tmp_path / "val_labels.npy", labels)
    dataset = dataset_of(tmp_path / "val_logits.npy")
    assert (
        dataset.objects.shape == (1500, 1000)
        and np.array_equal(dataset.labels, labels)
        and not dataset.own_columns
    )
    with pytest.raises(Refusal, match="limit is 1,000 labels"):
        dataset_of(model_outputs=logits, y=labels)
