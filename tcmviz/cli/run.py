"""The command `tcmviz run`, which prints an experiment's figures and verdict without opening a window."""

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tcmviz.analysis.calibration.checks import capital_text
from tcmviz.analysis.summary import summary_of
from tcmviz.captions import caption
from tcmviz.cli.arguments import (
    add_check_argument,
    add_experiment_arguments,
    add_group_argument,
    chosen_groups,
    parse_delta,
    require_output,
    session_from,
    stop_if_checked,
)
from tcmviz.cli.terminal import print_table, require_standard_output, with_progress
from tcmviz.engine.online import ALARM, run
from tcmviz.engine.stream import stream_of
from tcmviz.engine.trace import Trace
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.export.kinds import TRIALS
from tcmviz.formats.export.tables import write_trials
from tcmviz.formats.saved.files import EXPERIMENT, save_session
from tcmviz.options.values import for_shell, list_of
from tcmviz.support.progress import Progress
from tcmviz.text.wording import adapted_level, counted, level, percent, shortened, span
from tcmviz.theory.estimate import estimated_from
from tcmviz.theory.promises import calibration, runs_without_fault, uncertainty, why_no_target

_HEADINGS = ("δ", "errors", "95% band", "uncertain", "S(δ)", "empty", "C(δ)", "mean size")
_GROUP_HEADINGS = ("trials", "errors", "joint ≈95% interval", "uncertain", "mean size")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--delta", type=list_of(parse_delta), nargs="+", action="extend", metavar="D", help="levels δ (0.05)")
    add_group_argument(parser)
    add("--json", action="store_true", help="print one JSON object, and nothing else")
    add("--trials", type=Path, metavar="OUT.csv", help="write a line for each trial")
    add("--save", type=Path, metavar="OUT.json", help="save the experiment")
    add_check_argument(parser)
    add_experiment_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    def work(progress: Progress) -> tuple[Trace, dict[str, Any]]:
        session = session_from(arguments, progress).grouped_by(arguments.group)
        levels = [each for group in arguments.delta or () for each in group] or [session.delta]
        for path, kind in ((arguments.trials, TRIALS), (arguments.save, EXPERIMENT)):
            if path:
                require_output(path, kind, arguments, session)
        stream = stream_of(session.experiment, progress)
        groups = chosen_groups(stream, arguments, session)
        trace = run(session.experiment, progress, stream)
        if arguments.trials:
            write_trials(trace, levels[0], arguments.trials, progress)
        if arguments.save:
            save_session(replace(session, delta=levels[0]), arguments.save)
        return trace, summary_of(trace, levels, progress, groups)

    if (
        arguments.trials
        and arguments.save
        and os.path.realpath(arguments.trials) == os.path.realpath(arguments.save)
    ):
        raise Refusal(f"--trials and --save both name {arguments.save}: give each a file of its own.")
    require_standard_output()
    trace, summary = with_progress(work)
    if arguments.json:
        print(json.dumps(summary, allow_nan=False))
    else:
        _print_summary(trace, summary)
    stop_if_checked(arguments, summary["alarms"])


def _print_summary(trace: Trace, summary: dict[str, Any]) -> None:
    print(caption(trace.experiment))
    headings = tuple(each.replace("95% band", "last level") if trace.adaptive else each for each in _HEADINGS)
    print_table(headings, (_level_row(row, summary["n"]) for row in summary["levels"]))
    for row in summary["levels"]:
        if "trials_by_group" in row:
            print_table((f"at δ = {level(row['delta'])}", *_GROUP_HEADINGS), _group_rows(row))
    print(*_remarks(trace.experiment, summary), sep="\n")
    if summary["model"]:
        print("", *_about_model(summary), sep="\n")


def _about_model(summary: dict[str, Any]) -> Iterator[str]:
    findings, sets = zip(*(row["model_verdict"] for row in summary["levels"]), strict=True)
    yield from dict.fromkeys([*findings, *sets])
    model = summary["model"]
    yield (
        f"Calibration error (ECE) {percent(model['ece'])}, where chance alone gives about "
        f"{percent(model['ece_by_chance'])}. Brier score {model['brier']:.4f}. "
        f"Log loss {model['log_loss']:.4f}."
    )


def _level_row(row: dict[str, Any], n: int) -> tuple[str, ...]:
    errors, uncertain, empty = (
        f"{row[kind]:,} ({percent(row[kind] / n)})" for kind in ("errors", "uncertain", "empty")
    )
    size, adaptive = f"{row['mean_size']:.2f}", row["adaptive"]
    band = adapted_level(adaptive["last_level"]) if adaptive else "{:,}–{:,}".format(*row["error_band"])
    success, complementary = percent(row["success"]), percent(row["complementary"])
    if (ends := row["success_interval"]) and any(ends):
        success += f" ({span(*ends)})"
    return level(row["delta"]), errors, band, uncertain, success, empty, complementary, size


def _group_rows(row: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    for name, trials in row["trials_by_group"].items():
        rate, interval, uncertain, size = (
            row[f"{figure}_by_group"][name]
            for figure in ("error_rate", "error_interval", "uncertain_rate", "mean_size")
        )
        errors = f"{round(rate * trials):,} ({percent(rate)})"
        yield (
            shortened(name, 40),
            f"{trials:,}",
            errors,
            "–".join(map(percent, interval)),
            percent(uncertain),
            f"{size:.2f}",
        )


def _remarks(experiment: Experiment, summary: dict[str, Any]) -> Iterator[str]:
    critical = percent(summary["critical_delta"])
    if summary["theory"] == "exact":
        when = (
            ", for the distribution at the last trial"
            if experiment.shift and not experiment.source.facts.rows
            else ""
        )
        yield f"δ₀ = {critical}. S, C and δ₀ are exact{when}."
    else:
        basis = estimated_from(experiment)
        yield f"δ₀ ≈ {critical}. S, C and δ₀ are estimates from {basis}, which a TCM may beat."
    if reason := why_no_target(experiment):
        yield f"S and C are no target here: {reason}."
    peak = capital_text(summary["log10_martingale_max"])
    runs = runs_without_fault(experiment)
    yield f"The martingale peaks at {peak}; at most {level(1 / ALARM)} of {runs} reach {ALARM}."
    if restarts := summary["restarts"]:
        trials = shortened(", ".join(map(str, restarts)), 80)
        yield f"{counted(len(restarts), 'restart')}, after trial{'s' if len(restarts) > 1 else ''} {trials}."
    yield from dict.fromkeys(row["verdict"] for row in summary["levels"])
    notes = [row["notes"] for row in summary["levels"]]
    shared = [note for note in notes[0] if all(note in others for others in notes)]
    yield from shared
    for row in summary["levels"]:
        yield from (f"At δ = {level(row['delta'])}, {note}" for note in row["notes"] if note not in shared)
    for each in summary["suggestions"]:
        at = f" at δ = {level(each['delta'])}" if len(notes) > 1 else ""
        yield f"{each['cure']} (add {for_shell(each['options'])}){at}: {each['effect']}."
    is_promised = calibration(experiment).holds and not experiment.adapt
    if is_promised and not (promise := uncertainty(experiment)).holds:
        yield f"{promise.text}."
