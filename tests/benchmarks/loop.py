"""The engine's loop at its worst: one trial at a time, and hundreds of restarts."""

from functools import partial
from time import thread_time

import numpy as np

import tcmviz
from tcmviz.engine.online import Teaching, play, run, run_input, timetable_of
from tcmviz.engine.stream import stream_of
from tcmviz.predictors.measure import Output
from tcmviz.support.progress import Progress
from tests.benchmarks.timing import best_seconds, report


def one_trial_at_a_time(name, **options):
    """A teacher who looks at every region, and then reveals every label all the same."""
    experiment = tcmviz.make_experiment("three-bands", n=50_000, **options)
    stream = stream_of(experiment, Progress())
    timetable = timetable_of(experiment, stream)

    def look_at_each():
        output, inputs = Output.for_examples(stream.examples), run_input(experiment, stream, timetable)
        learner = experiment.predictor.measure(stream).learner(inputs, output, Progress())
        list(play(learner, output, Teaching(timetable, stream.labels, lambda p, y: True), Progress()))

    (seconds,) = best_seconds(look_at_each, repeats=3, clock=thread_time)
    print(f"{name}, one trial at a time: {1e6 * seconds / len(stream):.0f} µs a trial (target ≤ 50)")


def restarts(name, features, period, count=100_000, **options):
    """The labels are swapped after each `period` trials."""
    rng = np.random.default_rng(0)
    objects = rng.random((count, features))
    labels = (rng.random(count) < objects[:, 0].round() * 0.96 + 0.02) ^ (np.arange(count) // period % 2 > 0)
    data = {"data": objects} if features > 1 or options else {"model_outputs": objects}
    plain = tcmviz.make_experiment(y=labels, order="file", **data, **options)
    restarting = tcmviz.make_experiment(plain, restart=True)
    seconds, baseline = best_seconds(
        partial(run, restarting), partial(run, plain), repeats=3, clock=thread_time
    )
    report(f"{name}, {len(run(restarting).restarts):,} restarts", seconds, "none", baseline, "≤ 3")


if __name__ == "__main__":
    one_trial_at_a_time("fixed scores", predictor="bayes")
    one_trial_at_a_time("the vote on a line")
    for period in (5_000, 250, 60):
        restarts("given probabilities", 1, period)
        restarts("the vote on a line", 1, period, predictor="universal")
        restarts("the ratio", 2, period, 30_000, predictor="ratio")
        restarts("the Euclidean vote", 2, period, 30_000, predictor="universal")
