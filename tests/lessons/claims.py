"""For each slide of each lesson: the numbers that it states, in order, and the outcome that it describes."""

import numpy as np

from tcmviz.engine.online import ALARM
from tcmviz.text.wording import level, percent
from tcmviz.theory.growth import on_speed, steps_a_trial
from tcmviz.theory.promises import universality


def slide(numbers=lambda f: [], outcome=lambda f: True):
    return numbers, outcome


CLAIMS = {
    "01-by-hand": [
        slide(outcome=lambda f: f.known == 7 and f.explanation(0).breakdown.score == 1 / 4),
        slide(
            lambda f: [
                f"{getattr(f.explanation(0).breakdown, each):g}" for each in ("same", "other", "score")
            ]
        ),
        slide(lambda f: [round(f.p("A") * f.n), f.n]),
        slide(outcome=lambda f: f.p("B") == 1 / 8),
        slide(
            lambda f: [round(f.p("B") * f.n), f.n],
            outcome=lambda f: (f.explanation(1).breakdown.after > f.explanation(1).breakdown.before)[
                :3
            ].all(),
        ),
        slide(
            lambda f: [level(f.delta)],
            outcome=lambda f: f.region == "A" and (f.explanation(probe=(5.0,)).p_values > f.delta).all(),
        ),
        slide(),
        slide(
            outcome=lambda f: (
                f.n == 8
                and f.truth == "A"
                and len({tuple(each.explanation().ranked) for each in f.rotations()}) == 1
            )
        ),
        slide(lambda f: [sum(each.flags("errors")[-1].item() for each in f.rotations()), f.n]),
    ],
    "02-regions": [
        slide(lambda f: [f.known], outcome=lambda f: f.trace.label_names == ("A", "B")),
        slide(lambda f: [level(f.delta)], outcome=lambda f: f.region == f.truth == "B"),
        slide(outcome=lambda f: f.trace.stream.posterior(f.trace.stream.objects[[f.trial - 1]]).min() > 0.4),
        slide(lambda f: [level(f.delta)], outcome=lambda f: f.region == "AB"),
        slide(
            lambda f: [percent(f.p("A")), percent(1 - f.p("B"))],
            outcome=lambda f: (f.region, f.truth) == ("A", "B"),
        ),
        slide(lambda f: [level(1 - f.delta)], outcome=lambda f: f.flags("errors")[-1]),
        slide(
            lambda f: [round(f.k * f.explanation().breakdown.shares[1]), f.k] * 3,
            outcome=lambda f: (
                f.truth == "B"
                and f.explanation(0).breakdown.score == -f.explanation(1).breakdown.score == 15 / 16
            ),
        ),
        slide(outcome=lambda f: f.explanation().tied > 100),
        slide(
            outcome=lambda f: (
                f.but(0.01).count("errors") < f.count("errors")
                and f.but(0.01).count("uncertain") > f.count("uncertain")
            )
        ),
    ],
    "03-errors": [
        slide(
            lambda f: [f.trial, level(f.delta), f.count("errors"), percent(f.rate("errors"))],
            outcome=lambda f: f.in_band,
        ),
        slide(lambda f: [f.k]),
        slide(lambda f: [percent(f.rate("errors"))], outcome=lambda f: f.in_band and f.pin(0).in_band),
        slide(
            lambda f: [percent(f.pin(0).rate("uncertain")), percent(f.rate("uncertain"))],
            outcome=lambda f: f.rate("uncertain") > 2 * f.pin(0).rate("uncertain"),
        ),
        slide(outcome=lambda f: abs(f.critical - 0.5) < 1e-9),
        slide(
            lambda f: [percent(f.rate("errors")), percent(f.rate("uncertain"))], outcome=lambda f: f.in_band
        ),
        slide(
            outcome=lambda f: (
                not f.flagged
                and all(abs(f.but(each).rate("errors") - each) < 0.02 for each in (0.01, 0.2, 0.5, 0.9))
            )
        ),
    ],
    "04-uncertain-and-empty": [
        slide(
            lambda f: [level(f.delta), percent(f.rate("uncertain"))],
            outcome=lambda f: f.rate("uncertain") > 0.5,
        ),
        slide(
            lambda f: [level(f.delta), percent(f.rate("uncertain")), level(0.3)],
            outcome=lambda f: f.critical < 0.3 and len(f.region) > 1,
        ),
        slide(
            lambda f: [percent(f.rate("empty")), percent(f.rate("errors"))],
            outcome=lambda f: f.in_band and f.rate("uncertain") < 0.01 and not f.region,
        ),
        slide(
            lambda f: [percent(f.critical)], outcome=lambda f: f.success < 0.001 and f.complementary < 0.001
        ),
        slide(
            outcome=lambda f: (
                f.success > 0 == f.complementary and f.but(0.3).complementary > 0 == f.but(0.3).success
            )
        ),
        slide(
            lambda f: [level(f.critical), f.count("empty"), f.count("errors")],
            outcome=lambda f: f.count("empty") > 0.8 * f.count("errors"),
        ),
    ],
    "05-success-curve": [
        slide(lambda f: [level(f.delta)], outcome=lambda f: f.critical > f.delta),
        slide(lambda f: [percent(f.success)]),
        slide(outcome=lambda f: f.but(0.1).success < f.success),
        slide(lambda f: [percent(f.rate("uncertain"))], outcome=lambda f: f.rate("uncertain") > f.success),
        slide(
            lambda f: [percent(f.rate("uncertain")), percent(f.success)],
            outcome=lambda f: abs(f.rate("uncertain") - f.success) < 0.02,
        ),
        slide(
            lambda f: [
                1000,
                percent(f.but(trial=1000).rate("uncertain"), 0),
                10_000,
                percent(f.but(trial=10_000).rate("uncertain"), 0),
                percent(f.rate("uncertain")),
            ],
            outcome=lambda f: 0 < f.gap(f.n) < f.gap(10_000) / 2 < f.gap(1000) / 4,
        ),
        slide(outcome=lambda f: universality(f.experiment).holds),
        slide(
            outcome=lambda f: (
                f.rate("uncertain") > f.success
                and abs(f.but(0.4).rate("empty") - f.but(0.4).complementary) < 0.03
            )
        ),
    ],
    "06-choosing-k": [
        slide(lambda f: [f.n, f.k, f.but(k=1).k, f.but(k=30).k, f.but(k=1000).k]),
        slide(
            lambda f: [
                percent(f.pin(0).rate("uncertain")),
                percent(f.pin(1).rate("uncertain")),
                f.k,
                percent(f.rate("uncertain")),
            ],
            outcome=lambda f: f.in_band and f.pin(0).in_band and f.pin(1).in_band,
        ),
        slide(
            lambda f: [f.best_constant(), percent(f.success)],
            outcome=lambda f: f.rate("uncertain") > f.success,
        ),
        slide(lambda f: [f.k, f.trial, f.n], outcome=lambda f: f.gap(f.trial) > 0.2),
        slide(
            lambda f: [f.pin(0).k, percent(f.pin(0).rate("uncertain")), f.k, percent(f.rate("uncertain"))],
            outcome=lambda f: (
                f.pin(0).rate("uncertain", f.n // 2) > f.success + 0.15
                and f.gap(f.n) < f.gap(f.n // 2) < 0.02
            ),
        ),
        slide(
            outcome=lambda f: (
                f.experiment.predictor.schedule.meets_condition_7
                and not f.but(k_growth=(1, 0.5)).experiment.predictor.schedule.meets_condition_7
            )
        ),
    ],
    "07-slow-teacher": [
        slide(lambda f: [f.experiment.teacher.lag.trials]),
        slide(lambda f: [500]),
        slide(
            lambda f: [percent(f.rate("errors"))],
            outcome=lambda f: (
                f.experiment.teacher.lag.trials == 500
                and f.in_band
                and f.but(trial=500).rate("uncertain") > 0.9
                and abs(f.rate("uncertain", 1000) - f.but(lag=0).rate("uncertain", 1000)) < 0.03
            ),
        ),
        slide(
            lambda f: [f.n],
            outcome=lambda f: (
                f.same_uncertainty and abs(f.rate("uncertain") - f.but(lag=0).rate("uncertain")) < 0.01
            ),
        ),
        slide(outcome=lambda f: f.calibrated and f.but(trial=f.n).in_band),
    ],
    "08-lazy-teacher": [
        slide(lambda f: [f.experiment.teacher.laziness.k, f.trial, f.known]),
        slide(
            lambda f: [percent(f.rate("errors"))],
            outcome=lambda f: (
                f.in_band and f.same_uncertainty and f.rate("uncertain") > f.but(every=1).rate("uncertain")
            ),
        ),
        slide(outcome=lambda f: f.rates_over_seeds(30).std() > 2 * f.but(every=1).rates_over_seeds(30).std()),
        slide(
            lambda f: [
                *(f.trace.timetable.feedback_trials[:4] + 1).tolist(),
                percent(f.rate("errors")),
                9,
                16,
                16 - 9,
                16,
            ],
            outcome=lambda f: f.in_band,
        ),
        slide(outcome=lambda f: f.calibrated and np.ptp(f.trace.timetable.condition_sums[100:]) < 0.04),
    ],
    "09-too-lazy": [
        slide(lambda f: [f.known, f.n], outcome=lambda f: not f.calibrated),
        slide(
            lambda f: [
                percent(f.rate("errors")),
                level(f.delta),
                percent(f.but(seed=1).rate("errors")),
                percent(f.but(seed=2).rate("errors")),
            ],
            outcome=lambda f: f.rate("errors") > 2 * f.delta,
        ),
        slide(
            outcome=lambda f: (
                abs(f.rates_over_seeds(100).mean() - f.delta) < 0.015
                and f.rates_over_seeds(100).std() > 0.7 * f.but(n=1000).rates_over_seeds(100).std()
            )
        ),
        slide(
            outcome=lambda f: (
                f.calibrated
                and f.rates_over_seeds(100).std() < 0.7 * f.but(n=1000).rates_over_seeds(100).std()
            )
        ),
        slide(
            lambda f: [f.known],
            outcome=lambda f: not f.calibrated and f.rates_over_seeds(100).std() > 0.03,
        ),
    ],
    "10-usps": [
        slide(lambda f: [f.n], outcome=lambda f: f.experiment.predictor.kind == "ratio"),
        slide(
            lambda f: [level(0.01), level(0.05)],
            outcome=lambda f: f.but(0.01).rate("uncertain", f.trial // 2) < f.but(0.01).rate("uncertain"),
        ),
        slide(
            lambda f: [level(f.delta), f.count("errors"), round(f.delta * f.n)],
            outcome=lambda f: f.in_band and f.but(trial=f.n // 2).in_band,
        ),
        slide(
            lambda f: [level(f.delta), f.count("uncertain"), f.but(0.01).count("uncertain")],
            outcome=lambda f: f.but(trial=f.n // 2).count("uncertain") > 0.9 * f.count("uncertain"),
        ),
        slide(
            lambda f: [f.count("empty"), level(f.delta), level(0.01), level(0.02)],
            outcome=lambda f: f.but(0.01).count("empty") == f.but(0.02).count("empty") == 0,
        ),
    ],
    "10-usps, with its stand-in": [
        slide(lambda f: [f.n], outcome=lambda f: f.experiment.predictor.kind == "ratio"),
        slide(
            lambda f: [level(0.01), level(0.05)],
            outcome=lambda f: f.but(0.01).rate("uncertain", f.trial // 2) < f.but(0.01).rate("uncertain"),
        ),
        slide(
            lambda f: [level(f.delta), f.count("errors"), round(f.delta * f.n)],
            outcome=lambda f: f.in_band and f.but(trial=f.n // 2).in_band,
        ),
        slide(
            lambda f: [level(f.delta), f.count("uncertain"), f.but(0.01).count("uncertain")],
            outcome=lambda f: f.but(trial=f.n // 2).count("uncertain") > 0.9 * f.count("uncertain"),
        ),
        slide(
            lambda f: [f.count("empty"), level(f.delta)], outcome=lambda f: f.but(0.01).count("empty") == 0
        ),
    ],
    "11-each-label": [
        slide(
            lambda f: [percent(f.share_of("rare")), percent(f.rate("errors")), level(f.delta)],
            outcome=lambda f: f.in_band,
        ),
        slide(
            lambda f: [percent(f.missed("rare")), percent(f.missed("common"))],
            outcome=lambda f: (
                f.missed("rare") > 4 * f.delta
                and f.missed("rare") * f.share_of("rare") > f.rate("errors") / 2
            ),
        ),
        slide(),
        slide(
            lambda f: [
                percent(f.missed("rare")),
                percent(f.missed("common")),
                percent(f.but(by_label=False).rate("uncertain")),
                percent(f.rate("uncertain")),
            ],
            outcome=lambda f: (
                f.in_band
                and abs(f.missed("rare") - f.delta) < 0.02
                and f.uncertain_for("common") > f.but(by_label=False).uncertain_for("common")
                and f.uncertain_for("rare") < f.but(by_label=False).uncertain_for("rare")
            ),
        ),
    ],
    "12-split-conformal": [
        slide(
            lambda f: [f.experiment.predictor.train, f.bag_size],
            outcome=lambda f: f.but(trial=f.n).known == f.known,
        ),
        slide(
            lambda f: [f.bag_size, f.bag_size + 1, level(1 - f.delta)],
            outcome=lambda f: f.explanation().threshold_rank(f.delta) == 95,
        ),
        slide(
            lambda f: [1, 1],
            outcome=lambda f: (
                f.region == "AB"
                and all(
                    (f.explanation(y).breakdown.score <= np.sort(f.explanation().rivals)[95 - 1])
                    == (name in f.region)
                    for y, name in enumerate("ABC")
                )
            ),
        ),
        slide(lambda f: [level(f.delta)]),
        slide(
            lambda f: [percent(f.rate("errors")), f.bag_size, percent(f.beta_deviation)],
            outcome=lambda f: (
                f.rate("errors", f.n // 2) > f.delta + 0.015
                and f.rates_over_seeds(20).std() > 0.012 > abs(f.rates_over_seeds(20).mean() - f.delta)
            ),
        ),
        slide(
            lambda f: [f.bag_size, percent(f.beta_deviation)],
            outcome=lambda f: abs(f.rate("errors") - f.delta) < 0.01,
        ),
        slide(outcome=lambda f: f.trace.timetable.fit_sizes == (100, 200, 400, 800, 1600, 3200)),
        slide(outcome=lambda f: f.in_band and f.calibrated),
    ],
    "13-scores-and-sizes": [
        slide(
            lambda f: [len(f.trace.label_names)],
            outcome=lambda f: (
                set(f.trace.sizes(f.delta)) == {1, 26} and abs(f.rate("uncertain") - 0.5) < 0.02
            ),
        ),
        slide(lambda f: [f.mean_size], outcome=lambda f: abs(f.rate("uncertain") - f.success) < 0.03),
        slide(
            lambda f: [f.mean_size, percent(f.rate("errors"))],
            outcome=lambda f: (
                abs(f.rate("uncertain") - f.but(score="paper").rate("uncertain")) < 0.02
                and (f.trace.sizes(f.delta) > 2).mean() < 0.01
            ),
        ),
        slide(outcome=lambda f: np.ptp(f.errors_by_tenth()) > 0.1),
        slide(
            lambda f: [f.pin(0).mean_size, f.mean_size],
            outcome=lambda f: f.in_band and f.pin(0).in_band,
        ),
        slide(outcome=lambda f: np.ptp(f.errors_by_tenth()) < 0.02),
    ],
    "14-not-exchangeable": [
        slide(
            lambda f: [f.trial], outcome=lambda f: not f.flagged and f.experiment.shift.trial == f.trial + 1
        ),
        slide(
            lambda f: [500, percent(f.but(trial=f.experiment.shift.trial + 499).rate("errors", 2500))],
            outcome=lambda f: f.flagged and f.rate("errors", 4500) < 0.08 and not f.in_band,
        ),
        slide(outcome=lambda f: f.rate("uncertain", 4500) > 0.9),
        slide(lambda f: [ALARM, level(1 / ALARM), f.first_alarm - f.experiment.shift.trial + 1]),
        slide(lambda f: [f.first_alarm], outcome=lambda f: f.flagged),
        slide(
            lambda f: [percent(f.rate("errors"))],
            outcome=lambda f: not f.flagged and f.first_alarm is None and f.in_band,
        ),
    ],
    "15-restart": [
        slide(outcome=lambda f: f.rate("uncertain", f.trial - 200) > 0.7),
        slide(outcome=lambda f: f.rate("uncertain", 4500) > 3 * f.but(trial=2500).rate("uncertain")),
        slide(
            lambda f: [
                f.trace.restarts[0] - f.experiment.shift.trial + 1,
                percent(f.rate("errors")),
                percent(f.pin(0).rate("errors")),
            ],
            outcome=lambda f: abs(f.rate("uncertain", 4500) - f.but(trial=2500).rate("uncertain")) < 0.07,
        ),
        slide(outcome=lambda f: f.known - f.bag_size == f.trace.restarts[0]),
        slide(lambda f: [level(1 / ALARM)], outcome=lambda f: len(f.trace.restarts) == 1),
        slide(
            outcome=lambda f: (
                f.but(trial=f.trace.restarts[0]).rate("errors", 2500) > 0.5
                and f.but(every=5).trace.restarts[0] > f.trace.restarts[0]
            )
        ),
    ],
    "16-one-quick-trial": [
        slide(lambda f: [f.known]),
        slide(lambda f: [f.known.bit_length()]),
        slide(
            lambda f: [f.k],
            outcome=lambda f: (
                max(len(f.but(trial=t).explanation().changed) for t in range(1000, 1030)) <= 2 * f.k == 6
            ),
        ),
        slide(lambda f: [len(f.explanation().changed)]),
        slide(
            lambda f: [f.k, 2 * f.k + 1], outcome=lambda f: len(set(f.explanation().ranked)) <= 2 * f.k + 1
        ),
        slide(
            lambda f: [
                int(each[0]) for each in steps_a_trial(f.experiment.predictor.schedule, np.array([1e6]))
            ],
            outcome=lambda f: on_speed(f.experiment).holds,
        ),
        slide(
            lambda f: [
                f.n,
                f.pin(0).k,
                percent(f.pin(0).rate("uncertain")),
                f.k,
                percent(f.rate("uncertain")),
            ],
            outcome=lambda f: universality(f.pin(0).experiment).holds and not on_speed(f.experiment).holds,
        ),
    ],
    "17-folding": [
        slide(lambda f: [len(f.trace.stream.interleaving.curve(2))]),
        slide(),
        slide(
            outcome=lambda f: (
                np.mean([f.but(trial=t).share_of_nearest_that_vote() for t in range(350, 400)]) > 0.5
            )
        ),
        slide(outcome=lambda f: f.votes_from_one_side() and f.share_of_nearest_that_vote() < 0.7),
        slide(
            lambda f: [
                percent(f.rate("errors")),
                percent(f.rate("uncertain")),
                percent(f.pin(0).rate("uncertain")),
            ],
            outcome=lambda f: f.in_band and f.rate("uncertain") > f.pin(0).rate("uncertain"),
        ),
    ],
    "18-teacher-who-looks": [
        slide(outcome=lambda f: (f.is_taught == f.flags("uncertain")).all()),
        slide(
            lambda f: [percent(f.rate("errors")), level(f.delta)],
            outcome=lambda f: (
                f.rate("errors", f.n // 2) > 2 * f.delta and not f.flags("errors")[f.is_taught].any()
            ),
        ),
        slide(outcome=lambda f: f.share_taught_near_the_ends < 0.1),
        slide(outcome=lambda f: f.rate("uncertain") > 0.95 and f.known == f.count("errors") < 5),
        slide(
            lambda f: [
                percent(f.known / f.n, 0),
                percent(f.rate("errors")),
                level(f.pin(1).experiment.teacher.laziness.besides),
                percent(f.pin(1).rate("errors")),
            ],
            outcome=lambda f: f.in_band and abs(f.known - f.pin(0).known) < 50 and not f.pin(1).in_band,
        ),
        slide(outcome=lambda f: f.calibrated and abs(f.share_taught_near_the_ends - 0.4) < 0.03),
    ],
    "19-each-group": [
        slide(
            lambda f: [
                f"{f.trace.stream.distribution.groups[1][1]}",
                percent(f.rate("errors")),
                level(f.delta),
            ],
            outcome=lambda f: f.in_band,
        ),
        slide(
            lambda f: [percent(f.in_group("minority")), percent(f.in_group("majority"))],
            outcome=lambda f: f.in_group("minority") > 3 * f.delta,
        ),
        slide(
            outcome=lambda f: all(
                abs(f.trace.labels[f.is_in(each)].mean() - 0.5) < 0.04 for each in ("minority", "majority")
            )
        ),
        slide(lambda f: [percent(f.in_group("minority"))]),
        slide(
            lambda f: [percent(f.in_group("majority")), percent(f.in_group("minority"))],
            outcome=lambda f: abs(f.in_group("minority") - f.delta) < 0.01,
        ),
        slide(
            lambda f: [percent(each.in_group("minority", "uncertain")) for each in (f, f.but(by_group=False))]
        ),
    ],
    # Boosting differs a little between releases of scikit-learn, so this lesson gives round figures.
    "20-softmax": [
        slide(
            lambda f: [
                f.experiment.predictor.train,
                "95%",
                level(round(f.model.figures(f.n).mean_confidence, 1)),
            ],
            outcome=lambda f: f.model_probabilities[0] > 0.95 and f.truth == "B",
        ),
        slide(
            lambda f: ["80%"],
            outcome=lambda f: f.model.figures(f.n).accuracy < 0.8 and f.model.gap(f.n).p_value < 0.01,
        ),
        slide(
            lambda f: [level(1 - f.delta), level(f.delta)],
            outcome=lambda f: f.in_band and f.model.naive_errors(f.delta).mean() > 1.5 * f.delta,
        ),
        slide(outcome=lambda f: f.truth in f.region and (f.explanation().rivals > 0.95).mean() > f.delta),
        slide(outcome=lambda f: f.but(0.1).count("uncertain") < f.count("uncertain")),
        slide(
            outcome=lambda f: (
                f.in_band
                and f.model.gap(f.n).p_value > 0.01
                and f.model.naive_errors(f.delta).mean() < f.delta / 3
                and f.model.naive_sizes(f.delta).mean() > f.trace.sizes(f.delta)[f.model.trials].mean()
            )
        ),
    ],
    "21-kinds-of-shift": [
        slide(outcome=lambda f: f.experiment.shift.kind == "covariate"),
        slide(
            outcome=lambda f: f.but(trial=3000).rate("errors", 2500) > 0.08 > 0.07 > f.rate("errors", 4500)
        ),
        slide(outcome=lambda f: f.trace.labels[2500:].mean() > 3 * f.trace.labels[:2500].mean()),
        slide(
            outcome=lambda f: (
                f.in_band and all(abs(f.missed(each) - f.delta) < 0.01 for each in ("rare", "common"))
            )
        ),
        slide(lambda f: [percent(f.rate("errors"))], outcome=lambda f: f.experiment.shift.over == f.n // 2),
        slide(
            outcome=lambda f: (
                f.trace.levels(f.delta)[3000:].mean() < f.delta / 2
                and abs(f.rate("errors", 2500) - f.delta) < 0.01
            )
        ),
        slide(
            lambda f: [
                percent(f.rate("errors")),
                percent(f.pin(0).rate("uncertain")),
                percent(f.rate("uncertain")),
            ]
        ),
        slide(),
    ],
}
