"""A trained model's probabilities, as columns of a table."""

import numpy as np
import pytest

import tcmviz
from tcmviz.data.tables.preview import NeedsChoice
from tests.data.table_files import CASES, predictions, read, read_case, read_columns, report

IN_ORDER = ("p_ash", "p_elm", "p_oak")


def test_columns_that_sum_to_one_are_offered_in_the_order_of_the_labels(tmp_path):
    reading = read_columns(tmp_path, columns := predictions())
    assert reading.preview.offered_outputs == IN_ORDER and "--model-outputs" in report(reading)
    assert not reading.dataset.model_outputs and len(reading.dataset.feature_names) == 4
    unnamed = dict(zip(["share", "a", "b", "c", "label"], columns.values(), strict=True))
    assert read_columns(tmp_path, unnamed).preview.offered_outputs == ("b", "c", "a")
    one_hot = {name: (np.arange(90) // 2 % 3 == i).astype(int) for i, name in enumerate(IN_ORDER)}
    assert not read_columns(tmp_path, columns | one_hot).preview.offered_outputs


def test_outputs_replace_the_features_and_give_the_p_values_of_arrays(tmp_path, capsys):
    read_columns(tmp_path, columns := predictions())
    trace = tcmviz.run(tmp_path / "table.csv", model_outputs=[3, 4, "p_oak"])
    told = capsys.readouterr().err
    assert "held-out" in told and "Left out (not a model output): 'share'" in told
    arrays = tcmviz.run(
        model_outputs=np.column_stack([columns[name] for name in IN_ORDER]), y=columns["label"]
    )
    assert np.array_equal(trace.p_values, arrays.p_values)
    tcmviz.save(trace, tmp_path / "saved.json")
    assert tcmviz.load(tmp_path / "saved.json") == trace.experiment
    as_features = tcmviz.make_experiment(trace, features=IN_ORDER)
    assert (as_features.predictor.kind, as_features.source.facts.model_outputs) == ("universal", False)
    assert tcmviz.make_experiment(as_features, model_outputs=IN_ORDER) == trace.experiment


@pytest.mark.parametrize(
    ("names", "words"),
    [(IN_ORDER[::-1], "another order"), (("share", *IN_ORDER[1:]), "sum to"), (("label",), "is the label")],
)
def test_other_columns_are_refused(tmp_path, names, words):
    with pytest.raises(NeedsChoice, match=words):
        read_columns(tmp_path, predictions(), label="label", model_outputs=names)


def test_a_matrix_of_probabilities_is_taken_as_outputs_unless_it_is_called_x(tmp_path):
    reading = read_case("softmax.npz")
    assert reading.dataset.model_outputs and "taken as model outputs" in report(reading)
    assert read_case("softmax.npz", model_outputs=reading.choices.model_outputs).dataset.model_outputs
    assert not read_case("softmax.npz", features=("x1", "x2", "x3")).dataset.model_outputs
    with np.load(CASES / "softmax.npz") as arrays:
        assert np.array_equal(reading.dataset.objects, arrays["smx"])
        np.savez(tmp_path / "x.npz", X=arrays["smx"], labels=arrays["labels"])
    assert not read(tmp_path, (tmp_path / "x.npz").read_bytes()).dataset.model_outputs
