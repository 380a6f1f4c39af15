"""Files of kinds that were once misread give their right results, from Python and on the command line."""

import json

import numpy as np
import pytest

import tcmviz
from tcmviz.cli.main import main
from tcmviz.errors import Refusal
from tests.data.table_files import CASES, CASES_THAT_OPEN, dataset_of, read_case, report


def command(capsys, name, options=""):
    words = [str(CASES / word) if (CASES / word).is_file() else word for word in options.split()]
    assert not main(["run", str(CASES / name), "--json", *words])
    return json.loads(capsys.readouterr().out)


def sizes(trace, delta=0.05):
    return (trace.p_values > delta).sum(axis=1)


@pytest.mark.parametrize("name", CASES_THAT_OPEN)
def test_a_file_opens_with_no_options_and_keeps_its_reading_when_saved(name, capsys, tmp_path):
    rows, labels, features, size, uncertain = CASES_THAT_OPEN[name]
    trace = tcmviz.run(CASES / name)
    assert (*trace.p_values.shape, trace.experiment.source.features) == (rows, labels, features)
    assert size is None or sizes(trace).mean() == pytest.approx(size, abs=0.006)
    assert uncertain is None or (sizes(trace) > 1).mean() == pytest.approx(uncertain, abs=0.006)
    assert command(capsys, name)["levels"][0]["mean_size"] == pytest.approx(sizes(trace).mean())
    again = read_case(
        name,
        **{
            key: getattr(trace.experiment.source.choices, key)
            for key in trace.experiment.source.choices.__struct_fields__
        },
    )
    assert np.array_equal(again.dataset.objects, trace.stream.dataset.objects)
    assert again.choices == trace.experiment.source.choices


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("prediction-as-label.csv", "--model-outputs p_billing,p_delivery,p_repair"),
        ("top-confidence.csv", "--label truth --model-outputs score"),
        ("logits.csv", "--model-outputs logit_* --logits"),
        ("glued-names.csv", "--model-outputs ProbBeech,ProbAsh,ProbCedar"),
        ("near-one.csv", "--model-outputs p_brick,p_glass,p_timber"),
        ("absent-label.csv", "--model-outputs p_drizzle,p_fog,p_hail,p_sun"),
        ("named-order.csv", "--model-outputs p_low,p_medium,p_high"),
        ("scores.npy", "--label-file scores-labels.npy"),
        ("one-blank-probability.csv", "--model-outputs p_apple,p_pear,p_quince"),
        ("reversed-rare.csv", "--model-outputs score"),
        ("vector-cell.csv", "--model-outputs probability"),
        ("label-score-lists.jsonl", "--label gold --model-outputs output"),
        ("starred-distribution.csv", "--label actual --model-outputs 5,6,7"),
        ("starred-distribution.csv", "--label actual"),
        ("pending-labels.csv", "--label outcome --model-outputs p_clean,p_fraud"),
        ("minus-one-labels.csv", "--label label --model-outputs prob_0,prob_1,prob_2 --unlabelled -1"),
        ("unsorted-log.csv", "--label actual --model-outputs p_spam"),
        ("repeated-subjects.csv", "--subject patient_id"),
        ("libsvm-known.txt", "--label 1"),
    ],
)
def test_options_that_spell_out_the_guess_change_nothing(name, options, capsys):
    assert command(capsys, name, options)["levels"] == command(capsys, name)["levels"]


def test_what_is_said_of_the_cases():
    for name, words in {
        "logits.npz": "taken as logits",
        "near-one.csv": "divided by its sum",
        "scores.npy": "joined from scores-labels.npy",
        "one-blank-probability.csv": "blank model output: data row 137",
        "pending-labels.csv": "109 rows, such as data row 24 (line 25), which has 'pending'",
        "prediction-as-label.csv": "(the model's own prediction): 'label'",
        "epoch-time.csv": "(dates or times): 'timestamp'",
        "one-hot-truth.csv": "(a copy of the label): 'is_clay', 'is_loam', 'is_peat', 'is_silt'",
        "orange-one-line.tab": "(flagged as no feature): 'name', 'tray'",
        "arff-more.arff": "weights of the rows are ignored",
        "repeated-subjects.csv": "100 subjects in 600 rows",
    }.items():
        assert words in report(read_case(name))
    assert dataset_of(CASES / "arff-more-apostrophe.arff").feature_names == ("sugar", "baker's salt")
    assert sizes(tcmviz.run(CASES / "glued-names.csv"), 0.1).mean() == pytest.approx(1.83, abs=0.006)


def test_a_log_is_joined_to_its_labels_and_alone_asks_for_them(capsys):
    figures = command(
        capsys, "scored-log.csv", "--model-outputs p_bus,p_ferry,p_tram --label-file scored-log-labels.csv"
    )
    trace = tcmviz.run(CASES / "scored-log.csv", label_file=CASES / "scored-log-labels.csv")
    assert trace.p_values.shape == (510, 3) and len(tcmviz.predict(trace).p_values) == 90
    assert (
        figures["levels"][0]["mean_size"]
        == pytest.approx(sizes(trace).mean())
        == pytest.approx(1.61, abs=0.006)
    )
    for options in ({}, {"model_outputs": "p_*"}):
        with pytest.raises(Refusal, match=r"'y_pred' is the model's own prediction.*--label-file"):
            tcmviz.run(CASES / "scored-log.csv", **options)


def test_a_log_runs_in_the_order_of_its_times_only_when_asked(capsys):
    assert main(["run", str(CASES / "unsorted-log.csv")]) in (0, None)
    assert "in the order of 'timestamp' the alarm rings" in " ".join(capsys.readouterr().out.split())
    trace = tcmviz.run(CASES / "unsorted-log.csv", time="timestamp")
    errors = trace.p_values[np.arange(650), trace.labels] <= 0.05
    assert trace.experiment.order == "time" and errors.mean() == pytest.approx(0.131, abs=0.001)
    assert (
        command(capsys, "unsorted-log.csv", "--time timestamp")["levels"]
        == command(capsys, "unsorted-log.csv", "--order time")["levels"]
    )


def test_dates_are_grouped_by_calendar_period(capsys):
    from tcmviz.analysis.groups import groups_of

    trace = tcmviz.run(CASES / "group-by-time.csv")
    groups = groups_of(trace.stream, "picked")
    errors = trace.p_values[np.arange(900), trace.labels] <= 0.05
    assert groups.names == tuple(f"2023-{month:02}" for month in range(1, 13))
    assert [round(errors[groups.of_example == month].mean(), 2) for month in (9, 10)] == [0.19, 0.14]
    assert "2023-10" in json.dumps(command(capsys, "group-by-time.csv", "--group picked"))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("known", "new", "count", "most_missed"),
    [
        ("libsvm-known.txt", "libsvm-new.txt", 150, 0.05),
        ("libsvm-known.txt", "libsvm-new-short.txt", 50, 0.08),
        ("repeated-subjects.csv", "repeated-subjects-new.csv", 360, 0.08),
        ("epoch-time.csv", "epoch-time-new.csv", 400, 0.08),
    ],
)
def test_new_rows_are_covered(known, new, count, most_missed):
    regions = tcmviz.predict(CASES / known, CASES / new).regions(0.05)
    lines = (CASES / new).read_text().splitlines()
    truth = (
        [line.split()[0] for line in lines]
        if "libsvm" in new
        else [line.split(",")[-1] for line in lines[1:]]
    )
    assert len(regions) == count
    assert np.mean([label not in region for label, region in zip(truth, regions, strict=True)]) <= most_missed
    assert known != "epoch-time.csv" or sum(len(region) > 1 for region in regions) < 60


@pytest.mark.parametrize(
    ("folder", "accuracy", "confidence", "size"),
    [
        ("agnews_gpt2", 0.4153, 0.5997, 2.55),
        ("cifar10_vgg19_bn", 0.9391, 0.9890, 1.04),
        ("cifar100_resnet-20", 0.6883, 0.7916, 5.77),
    ],
)
def test_real_networks_open_from_their_two_files(shared, folder, accuracy, confidence, size):
    trace = tcmviz.run(shared / "data" / "outputs" / folder / "scores.npy")
    dataset = trace.stream.dataset
    assert np.mean(dataset.objects.argmax(axis=1) == dataset.labels) == pytest.approx(accuracy, abs=1e-4)
    assert dataset.objects.max(axis=1).mean() == pytest.approx(confidence, abs=1e-4)
    assert sizes(trace)[1000:].mean() == pytest.approx(size, rel=0.05)
