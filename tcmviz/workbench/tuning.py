"""The Tuning tab's state: what to compare, the study of the present experiment, and the banner's words."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache, partial
from time import monotonic
from typing import Literal

from tcmviz.engine.stream import data_key
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.cache import Cache
from tcmviz.support.limits import require_whole
from tcmviz.support.progress import Progress
from tcmviz.sweep.advice import caveats, recommendation
from tcmviz.sweep.criteria import AUTOMATIC
from tcmviz.sweep.plan import (
    Plan,
    Setting,
    family_of,
    plan_for_k,
    plan_for_landscape,
    plan_for_predictors,
    plan_for_teachers,
    power_schedule,
    usual_k_powers,
    usual_k_values,
    usual_predictors,
)
from tcmviz.sweep.provisional import first_seeds, guessed_seconds, stages_of
from tcmviz.sweep.results import Study, SweepResult
from tcmviz.sweep.seeds import about, thread_count
from tcmviz.sweep.study import DEFAULT_SEEDS, begin_study, grow
from tcmviz.text.wording import counted, level
from tcmviz.theory.estimate import optimum_key
from tcmviz.workbench.bench import Workbench

ValueKind = Literal["constant", "power", "fixed"]
"""What the values box holds: any schedules, exponents, or constants for a k that cannot grow."""
Field = Literal["all", "unfitted", "own"]
"""The predictors to compare: the usual ones, those that fit no model, or the variants of the one in use."""
Values = tuple[float | Schedule, ...]

MOST_SEEDS = 200
MOST_VALUES = 16
_CACHE_BYTES = 64 * 2**20
_CHEAP_SECONDS = 30
"""A study that is guessed to take one core longer than this waits for Start, after a first look."""
_FEWEST_FOR_A_FIRST_LOOK = 2_000
"""With shorter runs the first seed follows Start so soon that nothing is run unasked."""
_FITS_ARE_DEARER = 5
"""Much of a fit holds the GIL, so it gains little from more cores and slows the window."""
_WORK_BETWEEN_FRAMES_SECONDS = 0.4
_TEN_THOUSANDTHS = (*range(1, 10), *range(10, 100, 5), *range(100, 1000, 25), *range(100, 3000, 10))
LEVELS = frozenset(each / 10_000 for each in (*_TEN_THOUSANDTHS, *range(3000, 10_000, 100), 9990))
"""Every study counts these levels, so that moving δ needs no new one. They include the slider's stops."""


class State(Enum):
    LOOKING = auto()
    """The study is too costly to start unasked, and a first look at it is under way."""
    WAITING = auto()
    """The study is too costly to start unasked, and any first look is over."""
    RUNNING = auto()
    STOPPED = auto()
    FINISHED = auto()
    REFUSED = auto()


@dataclass(eq=False)
class Attempt:
    """A study as the window holds it: how many seeds are wanted, and how far it has got."""

    plan: Plan
    seeds: int
    state: State
    study: Study | None = None
    """The latest figures, which are those of a pilot until a seed of whole runs has finished."""

    @property
    def seeds_done(self) -> int:
        return self.study.seeds if self.study and not self.study.plan.pilot_of else 0


def _is_cheap(plan: Plan, seeds: int = 1) -> bool:
    return seeds * guessed_seconds(plan) <= _CHEAP_SECONDS / (_FITS_ARE_DEARER if plan.fits_models else 1)


def _new_attempt(plan: Plan, seeds: int) -> Attempt:
    if _is_cheap(plan, seeds):
        return Attempt(plan, seeds, State.RUNNING)
    has_look = plan.length >= _FEWEST_FOR_A_FIRST_LOOK and _is_cheap(stages_of(plan)[0])
    return Attempt(plan, seeds, State.LOOKING if has_look else State.WAITING)


def look_at_study(plan: Plan, study: Study | None, delta: float, progress: Progress) -> Iterator[Study]:
    """Yield one seed of ever longer runs, as far as that is cheap."""
    study = study or begin_study(plan, LEVELS | {delta}, progress)
    yield from first_seeds(study, list(filter(_is_cheap, stages_of(plan))), progress)


def continue_study(
    plan: Plan, study: Study | None, seeds: int, delta: float, progress: Progress
) -> Iterator[Study]:
    """Yield the study as it grows. Quick seeds come a few at a time, so that drawing them costs little."""
    study = study or begin_study(plan, LEVELS | {delta}, progress)
    for pilot in first_seeds(study, stages_of(plan)[:-1], progress):
        yield (study := pilot)
    if study.plan.pilot_of:
        study = replace(
            Study.unstarted(plan, study.theory, study.levels), seconds_a_seed=study.seconds_a_seed
        )
    started = monotonic()
    for count, grown in enumerate(grow(study, seeds, progress), 1):
        at_once = math.ceil(_WORK_BETWEEN_FRAMES_SECONDS * count / max(monotonic() - started, 1e-3))
        if grown.seeds in (1, seeds) or count % at_once == 0:
            yield grown


class Tuning:
    """Runs the study of the page on show. One that is left pauses, and goes on from its last whole seed."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._plan: Callable[..., Plan] = lru_cache(maxsize=4)(lambda make, *arguments: make(*arguments))
        self._compared: tuple[Field, Plan] | None = None
        self.given: Study | None = None
        """A finished study to show, in place of any that the page would make."""
        self._worker = bench.worker("tuning")
        self.reset()
        self.refusal = ""
        """Why the present experiment cannot be studied, if it cannot."""
        self.result: SweepResult | None = None
        """The present study's result at δ, or else at the nearest level that it counted."""
        self.best_k: Experiment | None = None
        """The latest winner of a sweep of K, which the Predictors page then includes."""
        self._attempt: Attempt | None = None
        self._read_as: object = None
        self._attempts: Cache[tuple[Plan, int], Attempt] = Cache(
            _CACHE_BYTES, lambda attempt: attempt.study.nbytes if attempt.study else 0
        )

    def reset(self) -> None:
        self.growing = False
        """Whether to sweep the exponent a, where the predictor has one."""
        self.seeds, self.criterion = DEFAULT_SEEDS, AUTOMATIC
        self.field: Field = "all"
        self._typed: dict[ValueKind, Values] = {}

    @property
    def form(self) -> tuple[object, ...]:
        """All that the user can choose about a study."""
        return self.growing, self.field, self.seeds, self.criterion, self.values

    @property
    def of_teachers(self) -> bool:
        return self._bench.page == "teachers"

    @property
    def of_predictors(self) -> bool:
        return self._bench.page == "predictors"

    @property
    def takes_values(self) -> bool:
        """Whether the page sweeps values of K that the user can choose."""
        is_typed = self._bench.page not in ("teachers", "predictors", "landscape")
        return is_typed and bool(self._bench.wanted.predictor.k_symbol)

    @property
    def value_kind(self) -> ValueKind:
        if self._bench.wanted.predictor.k_schedule is None:
            return "fixed"
        return "power" if self.growing else "constant"

    @property
    def values(self) -> Values:
        wanted, kind = self._bench.wanted, self.value_kind
        usual = usual_k_powers(wanted) if kind == "power" else usual_k_values(wanted)
        # Constants stand beside the default schedule, which a recommendation would replace.
        return self._typed.get(kind) or ((*usual, Schedule()) if kind == "constant" else usual)

    def set_values(self, values: Values) -> None:
        """Compare these values. If there are none, go back to the usual ones."""
        numbers = sorted(each for each in values if not isinstance(each, Schedule))
        ordered = tuple(dict.fromkeys([*numbers, *values]))
        if len(ordered) > MOST_VALUES:
            raise Refusal(f"The plots have no room for {len(ordered)} values: type at most {MOST_VALUES}.")
        _plan_for_values(self._bench.wanted, self.value_kind, ordered)
        self._typed[self.value_kind] = ordered

    def set_seeds(self, seeds: int) -> None:
        require_whole("The number of seeds", seeds, 1, MOST_SEEDS)
        self.seeds = seeds

    def show(self, result: SweepResult) -> None:
        self.given, self.seeds, self.criterion = result.study, result.study.seeds, result.criterion.key

    @property
    def plan(self) -> Plan | None:
        return self._attempt.plan if self._attempt else None

    @property
    def state(self) -> State:
        return self._attempt.state if self._attempt else State.REFUSED

    @property
    def is_exact(self) -> bool:
        """Whether the result is at the δ in force."""
        return self.result is None or self.result.delta == self._bench.delta

    @property
    def activity(self) -> str:
        """How many seeds are done and how long the rest should take, while seeds of whole runs are made."""
        running = self._progress_of_seeds
        return running.activity if running else ""

    @property
    def fraction(self) -> float:
        done, running = self.seeds_done / self.seeds, self._progress_of_seeds
        return max(done, running.fraction or 0.0) if running else done

    @property
    def _progress_of_seeds(self) -> Progress | None:
        running = self._worker.progress if self._worker.wants(self._request) else None
        return running if running and running.activity else None

    @property
    def seeds_done(self) -> int:
        """How many seeds of whole runs have finished."""
        return self._attempt.seeds_done if self._attempt else 0

    @property
    def seconds_left(self) -> float:
        """How long the remaining seeds should take, or 0 if nothing has been timed."""
        study = self._attempt.study if self._attempt else None
        if study is None or not study.seconds_a_seed:
            return 0
        threads = thread_count(
            [each.experiment for each in study.plan.settings], len(study.whole_runs.label_names)
        )
        return study.seconds_a_seed * math.ceil((self.seeds - self.seeds_done) / threads)

    @property
    def _request(self) -> tuple[Attempt | None, State]:
        """What the worker is asked for. A first look is another job than the study itself."""
        return self._attempt, self.state

    def follow(self) -> None:
        """Catch up with the workbench, starting or pausing work. Call this on each frame of a study."""
        self._collect()
        self._attempt = attempt = self._present_attempt()
        is_at_work = self.state in (State.LOOKING, State.RUNNING)
        if attempt and is_at_work and (self._worker.wants(self._request) or self._has_theory):
            self._worker.request(self._request, self._job_for(attempt))
        else:
            self._worker.cancel()
        self._read(attempt.study if attempt else None)

    def _job_for(self, attempt: Attempt) -> Callable[[Progress], Iterator[Study]]:
        delta = self._bench.delta
        if attempt.state is State.LOOKING:
            return partial(look_at_study, attempt.plan, attempt.study, delta)
        return partial(continue_study, attempt.plan, attempt.study, attempt.seeds, delta)

    def pause(self) -> None:
        self._collect()
        self._worker.cancel()

    def start(self) -> None:
        """Begin or go on. A study that did not count the δ in force is begun afresh, so that it does."""
        self.follow()
        if (attempt := self._attempt) and not self.is_exact:
            self._attempts.put((attempt.plan, self.seeds), Attempt(attempt.plan, self.seeds, State.RUNNING))
        elif attempt and attempt.state is not State.FINISHED:
            attempt.state = State.RUNNING
        self.follow()

    def cancel(self) -> None:
        if self._attempt and self._attempt.state is State.RUNNING:
            self._attempt.state = State.STOPPED
        self.follow()

    def apply(self, setting: Setting) -> None:
        self._bench.change(setting.experiment)

    def open_in_live(self, setting: Setting, trial: int | None = None, delta: float | None = None) -> None:
        """Show the setting's run at the first seed, paused at a trial or else at its end."""
        bench = self._bench
        self.apply(setting)
        bench.playback.playing = False
        bench.seek(trial or setting.experiment.length)
        bench.set_delta(delta or bench.delta)
        bench.go_to("live", "")

    def _collect(self) -> None:
        attempt = self._attempt
        if attempt is None or not self._worker.wants(self._request):
            return
        attempt.study = self._worker.value_for(self._request) or attempt.study
        if self._worker.progress is None:  # It has ended, or failed with a notice.
            unfinished = State.WAITING if attempt.state is State.LOOKING else State.STOPPED
            attempt.state = State.FINISHED if attempt.seeds_done == attempt.seeds else unfinished

    def _present_attempt(self) -> Attempt | None:
        self.refusal = ""
        if self.given:
            return Attempt(self.given.plan, self.seeds, State.FINISHED, self.given)
        try:
            plan = self._present_plan()
        except Refusal as refusal:
            self.refusal = str(refusal)
            return None
        return self._attempts.get_or_make((plan, self.seeds), partial(_new_attempt, plan, self.seeds))

    def _present_plan(self) -> Plan:
        wanted = self._bench.wanted
        if self.of_predictors:
            return self._plan_for_predictors(wanted)
        if self.of_teachers:
            return self._plan(plan_for_teachers, wanted)
        if not wanted.predictor.k_symbol:
            raise Refusal("This predictor has no K to sweep: the Predictors page compares it with others.")
        if self.takes_values:
            return self._plan(_plan_for_values, wanted, self.value_kind, self.values)
        return self._plan(plan_for_landscape, wanted)

    def _plan_for_predictors(self, wanted: Experiment) -> Plan:
        needed = [wanted]
        if (best_k := self.best_k) and (data_key(best_k), best_k.teacher, best_k.by_group) == (
            data_key(wanted),
            wanted.teacher,
            wanted.by_group,
        ):
            needed.append(best_k)
        # Using the winner must not start another study, though the predictor in use before would drop out.
        field, plan = self._compared or (None, None)
        if not (plan and field == self.field and {*needed} <= {each.experiment for each in plan.settings}):
            plan = _plan_for_field(wanted, self.field, [each.predictor for each in needed])
            self._compared = self.field, plan
        return plan

    @property
    def _has_theory(self) -> bool:
        """Whether the runner has the data and its success curves. A study waits, so as not to repeat that."""
        runner, wanted = self._bench.runner, self._bench.wanted
        on_screen = runner.shown and optimum_key(runner.shown.trace.experiment) == optimum_key(wanted)
        return bool(on_screen) and not runner.estimates.busy

    def _read(self, study: Study | None) -> None:
        delta = self._bench.delta
        if (study, delta, self.criterion) != self._read_as:
            self._read_as = (study, delta, self.criterion)
            self.result = study.at(study.nearest_level(delta), self.criterion) if study else None
            if self.result and self.result.plan.is_of_k and not self.result.plan.pilot_of:
                self.best_k = self.result.best.experiment


def _plan_for_values(experiment: Experiment, kind: ValueKind, values: Values) -> Plan:
    k_of = power_schedule if kind == "power" else int
    return plan_for_k(experiment, (each if isinstance(each, Schedule) else k_of(each) for each in values))


def _plan_for_field(experiment: Experiment, field: Field, needed: list[Predictor]) -> Plan:
    own, usual = experiment.predictor, usual_predictors(experiment, needed)
    chosen = {
        "all": usual,
        "unfitted": [each for each in usual if each == own or not each.fit_sizes(experiment.length)],
        "own": [each for each in usual if each in needed or family_of(each) == family_of(own)],
    }
    return plan_for_predictors(experiment, chosen[field])


def headline(tuning: Tuning) -> str:
    """Return the recommendation or, until there is one, what the study is waiting for."""
    if result := tuning.result:
        if tuning.seeds_done == tuning.seeds:
            return recommendation(result)
        basis = f", from runs of only {result.plan.length:,} trials" if result.plan.pilot_of else ""
        return f"Provisional{basis}: {recommendation(result)}"
    if tuning.plan is None:
        return "The predictor in use has no K that this page can sweep."
    runs = counted(len(tuning.plan.settings) * tuning.seeds, "run")
    work = f"{runs} of {counted(tuning.plan.experiment.length, 'trial')}"
    if tuning.state is State.RUNNING:
        return f"Making {work}…"
    if tuning.state is State.LOOKING:
        return f"Taking a first look. Start makes {work}."
    return f"Press Start to make {work}. Figures, and the time left, appear after the first seed."


def remarks(tuning: Tuning, bench: Workbench) -> str:
    """Return the small print under the headline: what the figures rest on, and their caveats."""
    result = tuning.result
    sentences: list[str] = []
    if result:
        if not tuning.is_exact:
            shown, wanted = level(result.delta), level(bench.delta)
            mend = "Cancel, then Start," if tuning.state is State.RUNNING else "Start"
            sentences.append(f"Figures are for δ = {shown}, the nearest counted: {mend} counts {wanted}.")
        done, is_over = tuning.seeds_done, tuning.seeds_done == tuning.seeds
        if tuning.state is not State.RUNNING and not is_over and tuning.seconds_left:
            rest = counted(tuning.seeds - done, "more seed" if done else "seed")
            sentences.append(f"Press Start for {rest} of whole runs: {about(tuning.seconds_left)}.")
        elif tuning.activity or done:
            seeds = counted(done, "seed") if is_over else f"{done} of {tuning.seeds} seeds so far"
            sentences.append(f"{tuning.activity or seeds}, {'95%' if done > 1 else 'no'} intervals.")
        sentences += caveats(result)
        if tuning.takes_values and all(each.experiment != bench.wanted for each in result.plan.settings):
            sentences.append("The predictor in use is not among these.")
    return " ".join(filter(None, sentences))
