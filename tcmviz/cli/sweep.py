"""`tcmviz sweep`: values of K compared over many seeds, with no window."""

import argparse
import json
from pathlib import Path

from msgspec.structs import replace

from tcmviz.captions import caption
from tcmviz.cli.arguments import listed, number, options_from, session_from, significance, whole
from tcmviz.cli.terminal import with_progress
from tcmviz.errors import Refusal
from tcmviz.export.destination import require_folder, spare_tables
from tcmviz.export.tables import write_csv
from tcmviz.progress import Progress
from tcmviz.sweep.criteria import AUTOMATIC, CRITERIA, ERROR
from tcmviz.sweep.results import Reading
from tcmviz.sweep.study import DEFAULT_SEEDS, sweep
from tcmviz.sweep.tables import sheet_of, summary_of
from tcmviz.sweep.verdict import caveats, recommendation, with_interval
from tcmviz.wording import counted, level, percent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for flag, item, example, purpose in (
        ("--k-values", whole, "1,3,10", "constants K of the universal vote, or k with --predictor ratio"),
        ("--k-powers", number, "0.2,0.4", "exponents a of K = n^a"),
    ):
        add(flag, type=listed(item), nargs="+", action="extend", default=[], metavar=example, help=purpose)
    add("--seeds", type=whole, default=DEFAULT_SEEDS, metavar="N", help="how many, from --seed on (20)")
    add("--delta", type=significance, metavar="D", help="the level δ (0.05)")
    add(
        "--criterion",
        type=lambda text: text.replace("-", "_"),
        choices=[AUTOMATIC, *CRITERIA],
        default=AUTOMATIC,
        help="what to rank by (auto: uncertain up to δ₀, then empty)",
    )
    add("--json", action="store_true", help="print one JSON object, and nothing else")
    add("--csv", type=Path, metavar="OUT.csv", help="write a line for each K")


def execute(arguments: argparse.Namespace) -> None:
    if arguments.predictor == "bayes":
        raise Refusal("The Bayes predictor has no K to sweep: leave --predictor out, or choose ratio.")
    reading = with_progress(lambda progress: _sweep(arguments, progress))
    if arguments.json:
        print(json.dumps(summary_of(reading), allow_nan=False))
    else:
        _print_table(reading)
    if arguments.csv:  # Last, so that a file that cannot be written does not lose a long sweep.
        write_csv(arguments.csv, *sheet_of(reading))


def _sweep(arguments: argparse.Namespace, progress: Progress) -> Reading:
    """A K given with --k or --k-growth is one more to compare."""
    options = replace(options_from(arguments), predictor=arguments.predictor or "universal")
    session = session_from(arguments, progress, options)
    if arguments.csv:
        require_folder(arguments.csv)
        spare_tables(arguments.csv, session.experiment)
    delta = arguments.delta or session.significance
    study = sweep(
        session.experiment,
        k_values=[k for group in (*arguments.k_values, [options.k] if options.k else []) for k in group],
        k_powers=[power for group in arguments.k_powers for power in group],
        schedules=[session.experiment.predictor.schedule] if options.k_growth else [],
        seeds=arguments.seeds,
        significances=[delta],
        progress=progress,
    )
    return study.at(delta, arguments.criterion)


def _print_table(reading: Reading) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    plan, ranking, shown = reading.plan, reading.ranking, (reading.criterion, ERROR)
    headings = (plan.subject, *(criterion.title for criterion in shown))
    table = Table(*(Column(heading, justify="right") for heading in headings), "", box=None)
    standings = {ranking.best: "best", **dict.fromkeys(ranking.rivals, "not told apart")}
    for index, setting in enumerate(plan.settings):
        figures = (with_interval(criterion, reading.estimate(criterion), index) for criterion in shown)
        table.add_row(setting.value, *figures, standings.get(index, ""))
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    seeds = reading.study.seeds
    console.print(f"Best run: {caption(reading.best.experiment)}")
    console.print(
        f"δ = {level(reading.significance)}, {counted(seeds, 'seed')}" + ", 95% intervals" * (seeds > 1)
    )
    console.print(table)
    if reading.criterion.bound_name:
        console.print(f"{reading.criterion.bound_name} = {percent(reading.bound)}.")
    console.print(recommendation(reading), *caveats(reading), sep="\n")
