"""What is true of the run that a slide shows, up to its playhead."""

from functools import cache

import numpy as np
from msgspec.structs import replace
from scipy.stats import beta

from tcmviz.analysis.band import error_band
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.verdict import verdict_of
from tcmviz.analysis.claims import claims_of
from tcmviz.analysis.counts import RunCounts
from tcmviz.engine.explain import bag_at, explain, neighbours_at
from tcmviz.engine.jumper import Jumper
from tcmviz.engine.online import run
from tcmviz.options.building import build_experiment
from tcmviz.support.progress import Progress
from tcmviz.sweep.study import sweep
from tcmviz.theory.estimate import success_curves
from tcmviz.theory.promises import calibration, uncertainty

_trace = cache(run)


class Facts:
    def __init__(self, session):
        self.session, self.experiment, self.delta = session, session.experiment, session.delta
        self.trace, self.trial, self.n = _trace(self.experiment), session.trial, session.experiment.length
        self.calibrated = calibration(self.experiment).holds
        self.same_uncertainty = uncertainty(self.experiment).holds

    def but(self, delta=None, trial=None, **options):
        changed = build_experiment(options, self.experiment)
        trial = trial or (changed.length if self.trial == self.n else self.trial)
        return Facts(replace(self.session, experiment=changed, delta=delta or self.delta, trial=trial))

    def pin(self, index):
        return Facts(replace(self.session, experiment=self.session.pins[index]))

    def rotations(self):
        """The same hand-placed points, with each of them last in turn."""
        points = self.experiment.source.points
        return [
            self.but(drawing=[list(each) for each in points[i:] + points[:i]]) for i in range(len(points))
        ]

    def share_of_nearest_that_vote(self):
        """Of the K examples nearest in the plane, the share that also vote on the folded line."""
        objects = self.trace.stream.examples.objects[: self.trial]
        nearest = np.argsort(np.linalg.norm(objects[:-1] - objects[-1], axis=1))[: self.k]
        return np.isin(nearest, neighbours_at(self.trace, self.trial)).mean()

    def votes_from_one_side(self):
        stream = self.trace.stream
        is_right = stream.interleaving(stream.examples.objects) >= 0.5
        return (is_right[neighbours_at(self.trace, self.trial)] == is_right[self.trial - 1]).all()

    def flags(self, kind):
        return getattr(self.trace, kind)(self.delta)[: self.trial]

    def count(self, kind):
        return int(self.flags(kind).sum())

    def rate(self, kind, since=0):
        return self.flags(kind)[since:].mean()

    @property
    def mean_size(self):
        return f"{self.trace.sizes(self.delta)[: self.trial].mean():.2f}"

    def gap(self, trial):
        return self.but(trial=trial).rate("uncertain") - self.success

    def errors_by_tenth(self):
        tenths = (10 * self.trace.stream.objects[:, 0]).astype(int)
        return np.bincount(tenths, self.flags("errors")) / np.bincount(tenths)

    @property
    def bag_size(self):
        return int(self.trace.timetable.bag_sizes[self.trial - 1])

    @property
    def beta_deviation(self):
        rank = self.delta * (self.bag_size + 1)
        return beta(rank, self.bag_size + 1 - rank).std()

    def missed(self, label):
        return self.flags("errors")[self._is(label)].mean()

    def uncertain_for(self, label):
        return self.flags("uncertain")[self._is(label)].mean()

    def is_in(self, group):
        (_, _), (minority, border) = self.trace.stream.distribution.groups
        return (self.trace.stream.objects[: self.trial, 0] >= border) == (group == minority)

    def in_group(self, group, kind="errors"):
        return self.flags(kind)[self.is_in(group)].mean()

    @property
    def is_taught(self):
        return self.trace.timetable.learned_at[: self.trial] < self.n

    @property
    def share_taught_near_the_ends(self):
        """Of the known examples, the share in the first or the last fifth of the line."""
        return (abs(self.trace.stream.objects[: self.trial, 0][self.is_taught] - 0.5) > 0.3).mean()

    def share_of(self, label):
        return self._is(label).mean()

    def _is(self, label):
        return self.trace.labels[: self.trial] == self.trace.label_names.index(label)

    def p(self, label):
        return self.trace.p_values[self.trial - 1, self.trace.label_names.index(label)]

    @property
    def region(self):
        return "".join(self.trace.region(self.trial, self.delta))

    @property
    def truth(self):
        return self.trace.label_names[self.trace.labels[self.trial - 1]]

    @property
    def k(self):
        return self.trace.k_at(self.trial)

    @property
    def known(self):
        return int(self.trace.timetable.known[self.trial - 1])

    def explanation(self, candidate=None, probe=None):
        bag = bag_at(self.trace, self.trial, Progress())
        return explain(self.trace, self.trial, bag, Progress(), candidate=candidate, probe=probe)

    @property
    def model(self):
        return claims_of(self.trace)

    @property
    def model_probabilities(self):
        return self.model.probabilities[np.searchsorted(self.model.trials, self.trial - 1)]

    @property
    def band(self):
        return error_band(self.trace.timetable, self.delta, self.trial)

    @property
    def in_band(self):
        return self.band[0] <= self.count("errors") <= self.band[1]

    @property
    def success(self):
        return float(success_curves(self.experiment, Progress()).success(self.delta))

    @property
    def complementary(self):
        return float(success_curves(self.experiment, Progress()).complementary(self.delta))

    @property
    def critical(self):
        return success_curves(self.experiment, Progress()).critical_delta

    @property
    def flagged(self):
        return verdict_of(CalibrationStats(RunCounts(self.trace)), self.delta, self.trial).flagged

    @property
    def first_alarm(self):
        """Under the ideal teacher, the trial at which the martingale first reaches 100."""
        capital = Jumper().play(self.trace.feedback)[-self.n :]
        return int(np.argmax(capital >= 2)) + 1 if (capital >= 2).any() else None

    def rates_over_seeds(self, seeds):
        return np.array([self.but(seed=seed).rate("errors") for seed in range(seeds)])

    def best_constant(self):
        """As the Tuning tab finds it."""
        reading = sweep(self.experiment, k_values=(1, 3, 10, 30, 100, 300, 1000)).at(self.delta)
        return reading.best.experiment.predictor.schedule.at(1)
