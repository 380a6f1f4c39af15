"""`tcmviz sweep`: values of K compared over many seeds, with no window."""

import argparse
import json
from pathlib import Path

from tcmviz.cli.arguments import options_from, require_output, session_from, significance
from tcmviz.cli.terminal import require_standard_output, with_progress
from tcmviz.formats.export.kinds import SWEEP
from tcmviz.formats.export.tables import write_csv
from tcmviz.options.table import without
from tcmviz.options.words import listed, number, whole
from tcmviz.predictors.schedules import Schedule
from tcmviz.predictors.vote import Vote
from tcmviz.support.progress import Progress
from tcmviz.sweep.criteria import AUTOMATIC, CRITERIA, EMPTY, ERROR, UNCERTAIN
from tcmviz.sweep.plan import usual_k_values
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.study import DEFAULT_SEEDS, sweep
from tcmviz.sweep.tables import sheet_of, summary_of
from tcmviz.sweep.verdict import caveats, recommendation, with_interval
from tcmviz.text.captions import caption
from tcmviz.text.wording import counted, level, percent, shortened

REPEATABLE = ("k", "k_growth")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for flag, item, example, purpose in (
        ("--k-values", whole, "1,3,10", "constants: the vote's K or the ratio's k, whichever a run uses"),
        ("--k-powers", number, "0.2,0.4", "exponents a of K = n^a; implies --predictor universal"),
    ):
        add(flag, type=listed(item), nargs="+", action="extend", default=[], metavar=example, help=purpose)
    add("--seeds", type=whole, default=DEFAULT_SEEDS, metavar="N", help="how many, from --seed on (20)")
    add("--delta", type=significance, metavar="D", help="the level δ (0.05)")
    add(
        "--criterion",
        type=lambda text: text.replace("-", "_"),
        choices=[AUTOMATIC, *CRITERIA],
        default=AUTOMATIC,
        help="what to rank by (auto: uncertain, and empty once uncertainty is gone)",
    )
    add("--json", action="store_true", help="print one JSON object, and nothing else")
    add("--csv", type=Path, metavar="OUT.csv", help="write a line for each K")


def execute(arguments: argparse.Namespace) -> None:
    require_standard_output()
    reading = with_progress(lambda progress: _sweep(arguments, progress))
    if arguments.json:
        print(json.dumps(summary_of(reading), allow_nan=False))
    else:
        _print_table(reading)
    if arguments.csv:  # Last, so that a file that cannot be written does not lose a long sweep.
        write_csv(arguments.csv, SWEEP, *sheet_of(reading))


def _sweep(arguments: argparse.Namespace, progress: Progress) -> SweepResult:
    """Each K given with --k or --k-growth is one more to compare."""
    constants, growths = arguments.k or [], arguments.k_growth or []
    # One of them stands in the experiment, to imply its predictor as it would for `run`.
    one = {"k_growth": growths[0]} if growths else {"k": constants[0]} if constants else {}
    options = without(options_from(arguments), *REPEATABLE) | one
    if arguments.k_powers:
        options = {"predictor": Vote().kind, **options}
    session = session_from(arguments, progress, options)
    if arguments.csv:
        require_output(arguments.csv, SWEEP, arguments, session)
    delta = arguments.delta or session.significance
    k_values = [k for group in arguments.k_values for k in group]
    if one and not k_values and not arguments.k_powers:
        k_values = list(usual_k_values(session.experiment))
    study = sweep(
        session.experiment,
        k_values=[*k_values, *constants],
        k_powers=[power for group in arguments.k_powers for power in group],
        schedules=map(Schedule.of, growths),
        seeds=arguments.seeds,
        significances=[delta],
        progress=progress,
    )
    return study.at(delta, arguments.criterion)


def _print_table(reading: SweepResult) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    plan, ranking = reading.plan, reading.ranking
    shown = dict.fromkeys([UNCERTAIN, EMPTY, reading.criterion, ERROR])
    headings = (plan.subject, *(criterion.title for criterion in shown), "worst label")
    table = Table(*(Column(heading, justify="right") for heading in headings), "", box=None)
    standings = {ranking.best: "best", **dict.fromkeys(ranking.rivals, "not told apart")}
    for index, setting in enumerate(plan.settings):
        figures = (with_interval(criterion, reading.estimate(criterion), index) for criterion in shown)
        name, rate = reading.worst_labels[index]
        table.add_row(
            setting.value, *figures, f"“{shortened(name, 12)}” {percent(rate)}", standings.get(index, "")
        )
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, width=200)
    seeds = reading.study.seeds
    console.print(f"Best run: {caption(reading.best.experiment)}")
    console.print(
        f"δ = {level(reading.significance)}, {counted(seeds, 'seed')}" + ", 95% intervals" * (seeds > 1)
    )
    console.print(table)
    if reading.criterion.bound_name:
        about = "=" if reading.study.theory.exact else "≈"
        console.print(f"{reading.criterion.bound_name} {about} {percent(reading.bound)}.")
    console.print(recommendation(reading), *caveats(reading), sep="\n")
    console.print(f"To use it, add: {' '.join(reading.best.options)}")
