"""The figures in docs/simulations.md: `python -m tests.benchmarks.calibration_study [SECTION ...]`.

Every run is seeded. The tests call the same functions with fewer runs.
"""

import sys

import numpy as np

from tcmviz.analysis.band import binomial_band, error_band
from tcmviz.analysis.calibration.checks import evidence_at
from tcmviz.analysis.calibration.feedback import Feedback
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.verdict import verdict_of
from tcmviz.analysis.counts import RunCounts
from tcmviz.engine.jumper import Jumper
from tcmviz.engine.online import LOG10_ALARM, run
from tcmviz.engine.stream import build_stream
from tcmviz.support.progress import Progress
from tests.experiments import experiment
from tests.shared_files import use_shared_usps

DELTA = 0.05
LEVELS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.95)
REFERENCE_TEACHERS = {
    "ideal": {},
    "lag 1,000": {"lag": 1000},
    "every 2nd": {"every": 2},
    "every 10th": {"every": 10},
    "every 50th": {"every": 50},
    "lag 100, every 5th": {"lag": 100, "every": 5},
    "k²": {"sparse": "k^2"},
}
HARD_CASES = {
    "2^k": {"sparse": "2^k"},
    "exp(√k)": {"sparse": "exp(sqrt(k))"},
    "stops after 3": {"stop_after": 3},
    "stops after 50": {"stop_after": 50},
    "no label": {"stop_after": 0},
    "random lag 500, probability 10%": {"lag_random": 500, "probability": 0.1},
    "lag as long as n": {"lag_growth": 1.0},
    "ideal, n = 20": {"n": 20},
    "deterministic, every 10th": {"deterministic": True, "every": 10},
    "`discrete`, K = 1, stops after 20": {"data": "discrete", "k": 1, "stop_after": 20},
    "`separable`, K = 30, stops after 35": {"data": "separable", "k": 30, "stop_after": 35},
    "`imbalanced`, by label, 2^k": {"data": "imbalanced", "by_label": True, "sparse": "2^k"},
    "`moons`, ratio, stops after 20": {"data": "moons", "noise": 0.1, "n": 1000, "stop_after": 20},
    "`iris`, ratio, every 5th": {"data": "iris", "n": 150, "every": 5},
}
BREAKS = {
    "sorted by label": {"order": "sorted"},
    "concept shift at 1,500": {"shift_labels": 1500},
    "sensor offset at 1,500": {"shift_objects": 1500},
}


def traces(runs, **options):
    first = experiment(**{"data": "ramp", "n": 3000, **options})
    for seed in range(runs):
        seeded = first.but(seed=seed)
        yield run(seeded, stream=build_stream(seeded, Progress()))


def all_stats(runs, **options):
    """Runs with the same timetable share their band, which is most of the work."""
    last = None
    for trace in traces(runs, **options):
        alike = last and np.array_equal(last.trace.timetable.learned_at, trace.timetable.learned_at)
        last = RunCounts(trace, last.band if alike else None)
        yield CalibrationStats(last)


def within(value, limits):
    return (limits[0] <= value) & (value <= limits[1])


def coverage(runs, **options):
    """The shares of runs that end in the band, in the binomial one and in the window's, and that alarm."""
    rows, window_limits = [], None
    for stats in all_stats(runs, **options):
        trace, end = stats.trace, np.array([len(stats.trace)])
        if window_limits is None:
            width, window_limits = stats.window_band.width, stats.window_band.limits(DELTA, end)
        errors = stats.run_counts.counts(DELTA).errors
        rows.append(
            [
                within(errors.at(len(trace)), error_band(trace.timetable, DELTA, len(trace))),
                within(errors.at(len(trace)), binomial_band(DELTA, len(trace))),
                within(errors.recent_rates(end, width), window_limits)[0],
                stats.feedback.first_reached() is not None,
            ]
        )
    return np.mean(rows, axis=0)


def label_coverage(runs, **options):
    """How often a label's interval, and a part's, holds that group's error rate over all runs."""
    groups = {"labels": [], "parts": []}
    for stats in all_stats(runs, **options):
        end = len(stats.trace)
        table = stats.outcomes(DELTA, end)
        parts = stats.errors_by_part(stats.parts(), DELTA, end)
        for name, (errors, trials) in (("labels", (table.errors, table.trials)), ("parts", parts)):
            groups[name].append((errors, trials, *stats.interval(errors, trials, DELTA)))
    by_kind = (np.array(rows).transpose(1, 0, 2) for rows in groups.values())
    return [within(errors.sum(0) / trials.sum(0), limits).mean() for errors, trials, *limits in by_kind]


def flags(runs, levels=LEVELS, playheads=100, **options):
    """Whether the verdict flags, by run, level and playhead."""
    rows = []
    for stats in all_stats(runs, **options):
        trials = np.geomspace(1, len(stats.trace), playheads).round().astype(int)
        evidence = [list(evidence_at(stats, level, trials).values()) for level in levels]
        rows.append(np.max(evidence, axis=1) >= LOG10_ALARM)
    return np.array(rows)


def caught(runs, **options):
    return np.mean([verdict_of(each, DELTA, len(each.trace)).flagged for each in all_stats(runs, **options)])


def alarms_after_a_change(runs, share):
    """The share of runs of 2,000 p-values that alarm, if after 1,000 this share of them is at most 5%."""
    p_values = np.random.default_rng(0).random((runs, 2000))
    p_values[:, 1000:] = np.interp(p_values[:, 1000:], [0, share, 1], [0, DELTA, 1])
    return np.mean([Jumper().play(each).max() >= LOG10_ALARM for each in p_values])


def late_uncertainty(runs, **options):
    """The uncertain share over the second half of a run."""
    return np.mean([each.uncertain(DELTA)[len(each) // 2 :].mean() for each in traces(runs, **options)])


def spread(runs, **options):
    return np.std([each.errors(DELTA).mean() for each in traces(runs, **options)], ddof=1)


def usps_digit_8(runs, **options):
    """The error rate on digit 8, and the uncertain share of all trials."""
    shuffles = traces(runs, data="usps", n=9298, **options)
    rows = [(each.errors(DELTA)[each.labels == 8].mean(), each.uncertain(DELTA).mean()) for each in shuffles]
    return np.mean(rows, axis=0)


def row(name, values, style=".1%"):
    print("|", " | ".join([name, *(format(value, style) for value in values)]), "|", flush=True)


def bands():
    print("400 runs: in the band, in the binomial band, in the window's band, martingale alarms")
    for name, teacher in REFERENCE_TEACHERS.items():
        row(name, coverage(400, **teacher))


def intervals():
    print("200 runs of three-bands: coverage by label and by part; ordinary, then label-conditional")
    for name, teacher in REFERENCE_TEACHERS.items():
        kinds = (label_coverage(200, data="three-bands", by_label=on, **teacher) for on in (False, True))
        row(name, np.ravel(list(kinds)), ".0%")


def false_flags():
    print("400 runs flagged: at the end at 5%; at any playhead at the worst δ; at any playhead and any δ")
    for name, options in {**REFERENCE_TEACHERS, **HARD_CASES}.items():
        flagged = flags(400, **options)
        ever = flagged.any(axis=2)
        row(
            name,
            [flagged[:, LEVELS.index(DELTA), -1].mean(), ever.mean(axis=0).max(), ever.any(axis=1).mean()],
        )


def power():
    print("4,000 runs that alarm when the share of p-values at most 5% stays, or becomes 7.5% or 10%")
    row("martingale", [alarms_after_a_change(4000, share) for share in (0.05, 0.075, 0.1)])
    print("100 runs of three-bands flagged at the end: ideal, lag 100, every 10th, k², stops after 200")
    teachers = ({}, {"lag": 100}, {"every": 10}, {"sparse": "k^2"}, {"stop_after": 200})
    for name, broken in BREAKS.items():
        row(name, [caught(100, data="three-bands", **broken, **teacher) for teacher in teachers], ".0%")
    print("The same for moons with the ratio measure: ideal, lag 100")
    for name, broken in BREAKS.items():
        row(
            name,
            [caught(100, data="moons", noise=0.1, **broken, **teacher) for teacher in teachers[:2]],
            ".0%",
        )


def theorem():
    lengths = (1000, 10_000, 100_000)
    print(f"Uncertain share in the second half, mean of 20 runs of three-bands, at n = {lengths}")
    for name in ("ideal", "lag 100, every 5th"):
        row(
            name, [late_uncertainty(20, data="three-bands", n=n, **REFERENCE_TEACHERS[name]) for n in lengths]
        )
    print("Standard deviation of the error rate over 200 runs of ramp")
    for formula in ("k^2", "2^k"):
        row(formula, [spread(200, n=n, sparse=formula) for n in lengths], ".3f")


def usps():
    (in_file_order,) = traces(1, data="usps", n=9298, order="file")
    print(f"File order: log10 of the martingale's peak {Feedback(in_file_order).peaks[-1]:.1f}")
    print(verdict_of(CalibrationStats(RunCounts(in_file_order)), DELTA, 9298).finding)
    print("3 shuffles flagged at the end")
    for name, broken in BREAKS.items():
        row(name, [caught(3, data="usps", n=9298, **broken)], ".0%")
    print("10 shuffles: digit 8 missed, uncertain")
    for name, by_label in (("ordinary", False), ("by label", True)):
        row(name, usps_digit_8(10, by_label=by_label))


if __name__ == "__main__":
    use_shared_usps()
    sections = {each.__name__: each for each in (bands, intervals, false_flags, power, theorem, usps)}
    for section in sys.argv[1:] or sections:
        sections[section]()
