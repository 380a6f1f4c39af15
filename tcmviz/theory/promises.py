"""What the two papers promise for a whole experiment. Every tick and caveat is worded here."""

from dataclasses import dataclass
from typing import Literal

from tcmviz.data.sources import Known
from tcmviz.experiment import Experiment
from tcmviz.teachers.teacher import (
    IDEAL,
    how_it_looks,
    is_recorded,
    looks_only_at_labels,
    reveals_all_soon,
    same_uncertainty,
    stops_teaching,
    too_lazy,
)

TEACHER_ASSUMPTION = "The teacher must choose which labels to reveal, and when, without looking at the data."


@dataclass(frozen=True)
class Promise:
    """One claim about an experiment, in words, and whether the papers prove it."""

    standing: Literal["proved", "open", "void"]
    """It is "open" where the papers do not say, and "void" where a guarantee that users count on is lost."""
    text: str

    @property
    def holds(self) -> bool:
        return self.standing == "proved"


def promised_rate(experiment: Experiment) -> str:
    return "at most δ" if experiment.predictor.deterministic and not experiment.adapt else "δ"


def calibration(experiment: Experiment) -> Promise:
    """Say what is promised of the error rate, by Theorem 1 of Ryabko, Vovk and Gammerman (2003).

    The adaptive level has a promise of its own, which asks nothing of the data.
    """
    if experiment.adapt:
        return _adaptive_calibration(experiment)
    if experiment.broken_assumption and not experiment.cured_by_label:
        return Promise("void", f"No guarantee: {experiment.broken_assumption}")
    looks = how_it_looks(experiment.teacher)
    if looks and not (experiment.predictor.by_label and looks_only_at_labels(experiment.teacher)):
        return Promise("void", f"No guarantee: the teacher {looks}")
    if reason := too_lazy(experiment.teacher):
        return Promise("void", f"No promise on one run's error rate: {reason}")
    if looks:
        chance = promised_rate(experiment)
        return Promise("open", f"The teacher looks, but each label is missed with probability {chance}")
    if is_recorded(experiment.teacher):
        return Promise("open", "Theorem 1 needs the log's teacher to be blind, and to keep teaching")
    if experiment.cured_by_label:
        change = "The prior shifts" if experiment.shift else "Sorted"
        return Promise("open", f"{change}, but each label is missed at a rate of {promised_rate(experiment)}")
    if _refits(experiment) and experiment.teacher != IDEAL:
        each = f"Each trial errs with probability {promised_rate(experiment)}"
        return Promise("open", f"{each}; with refits, the long run is proved only for the ideal teacher")
    held_out = "the outputs are held out" if experiment.source.facts.model_outputs else ""
    proviso = experiment.predictor.proviso or held_out
    given = f" if {proviso}" if proviso else ""
    return Promise("proved", f"Long-run error rate is {promised_rate(experiment)}{given}")


def may_look(experiment: Experiment) -> bool:
    """Say whether the teacher looks at the data, or is a log's, who cannot be proved not to."""
    return bool(how_it_looks(experiment.teacher)) or is_recorded(experiment.teacher)


def provided(experiment: Experiment, of_data: str = "i.i.d.") -> str:
    """Return what a band rests on and this experiment may lack, as in " if blind", or an empty string."""
    needs = [of_data] if experiment.broken_assumption else []
    needs += ["blind"] if may_look(experiment) else []
    return f" if {' and '.join(needs)}" if needs else ""


def runs_without_fault(experiment: Experiment) -> str:
    """Name the runs in which alarms are rare. A teacher who looks can ring one even on i.i.d. data."""
    return "i.i.d. runs with a blind teacher" if may_look(experiment) else "i.i.d. runs"


def promise_to_labels(experiment: Experiment) -> str:
    """Return the words that follow "δ is promised" beside each label's error rate."""
    teacher, by_label = experiment.teacher, experiment.predictor.by_label
    if experiment.adapt:
        return "on average, not for each label" if reveals_all_soon(teacher) else "only over revealed labels"
    if experiment.broken_assumption and not experiment.cured_by_label:
        return "only for exchangeable examples"
    if may_look(experiment) and not (by_label and looks_only_at_labels(teacher)):
        return "only under a blind teacher"
    return "for each label" if by_label else "overall, not for each label"


def _adaptive_calibration(experiment: Experiment) -> Promise:
    teacher = experiment.teacher
    if reveals_all_soon(teacher):
        return Promise("proved", "Long-run error rate is δ, on any data")
    if stops_teaching(teacher):
        return Promise("void", "No promise on the error rate: the level stops when the labels do")
    if looks := how_it_looks(teacher):
        return Promise("void", f"No guarantee for the labels that do not come: the teacher {looks}")
    return Promise("open", "On any data, errors are near δ among the revealed labels")


def _refits(experiment: Experiment) -> bool:
    """A model that is fitted once makes a TCM. Vovk (2002) covers more fits, but knows no other teacher."""
    return len(experiment.predictor.fit_sizes(2**53)) > 1


def uncertainty(experiment: Experiment) -> Promise:
    """Say whether uncertainty ends up as under the ideal teacher, by the second part of that theorem."""
    if experiment.adapt or not calibration(experiment).holds:
        return Promise("open", "No promise on uncertainty")
    if experiment.predictor.fit_sizes(2**53) and experiment.teacher != IDEAL:
        return Promise("open", "No promise on uncertainty: the teacher decides what is fitted")
    if not same_uncertainty(experiment.teacher):
        return Promise("open", "No promise on uncertainty: labels are unevenly spaced")
    return Promise("proved", "Long-run uncertainty as if ideal")


def universality(experiment: Experiment) -> Promise:
    """Say whether Theorem 1 of Vovk (2004) applies. It covers only the ordinary smoothed vote on a line."""
    disproof, doubt = experiment.predictor.why_not_universal(experiment.source.facts.features)
    if experiment.by_group:
        disproof = disproof or "calibrating each group costs more"
    if disproof or stops_teaching(experiment.teacher):
        return Promise("open", f"Not universal: {disproof or 'the labels stop'}")
    if experiment.broken_assumption:
        return Promise("open", "Not proved universal unless exchangeable")
    doubt = doubt or ("at an adaptive level" if experiment.adapt else "")
    doubt = doubt or ("with restarts" if experiment.predictor.restart else "")
    if doubt or not uncertainty(experiment).holds:
        return Promise("open", f"Not proved universal {doubt or 'under this teacher'}")
    return Promise("proved", "Universal: K grows, slowly enough")


def by_label_would_help(experiment: Experiment) -> bool:
    """Say whether calibrating by label would add a promise that this experiment does not make yet."""
    return calibration(experiment).holds and not (experiment.predictor.by_label or experiment.adapt)


def by_group_would_help(experiment: Experiment, column: str) -> bool:
    """Say whether calibrating by this column would add a promise that the experiment does not make yet."""
    return calibration(experiment).holds and experiment.by_group != column and not experiment.adapt


def cure_for_uneven_labels(experiment: Experiment) -> str:
    """Return the end of a sentence on a label that is missed too often, where no price can be measured."""
    cure = ": calibrating by label would even that out, usually at the price of larger regions"
    return cure if by_label_would_help(experiment) else ""


def is_shuffled_table(experiment: Experiment) -> bool:
    return experiment.order == "shuffled" and not isinstance(experiment.source, Known)


def restart_is_idle(experiment: Experiment) -> bool:
    """Say whether the predictor waits for an alarm that, on shuffled rows, could only be a false one."""
    return experiment.predictor.restart and is_shuffled_table(experiment) and not experiment.shift


def why_no_target(experiment: Experiment) -> str:
    """Say why the success curves are nothing to aim at here, or return an empty string if they are."""
    if experiment.predictor.by_label and not experiment.broken_assumption:
        return "each label is calibrated, which S(δ) does not ask"
    if experiment.by_group and not experiment.broken_assumption:
        return "each group is calibrated, which S(δ) does not ask"
    return experiment.broken_assumption
