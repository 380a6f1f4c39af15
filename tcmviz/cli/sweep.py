"""`tcmviz sweep`: values of K, or whole predictors, compared over many seeds with no window."""

import argparse
import json
from pathlib import Path
from typing import Any, get_args

from tcmviz.captions import caption
from tcmviz.cli.arguments import (
    add_delta_argument,
    add_experiment_arguments,
    is_saved_experiment,
    options_from,
    require_output,
    session_from,
)
from tcmviz.cli.terminal import print_table, require_standard_output, with_progress
from tcmviz.experiment import Experiment
from tcmviz.formats.export.kinds import SWEEP
from tcmviz.formats.export.tables import write_csv
from tcmviz.options.table import Given, of_part, without
from tcmviz.options.values import for_shell, list_of, number, whole
from tcmviz.predictors.fixed.scores import Score
from tcmviz.predictors.neighbours import Vote
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.progress import Progress
from tcmviz.sweep.advice import caveats, recommendation
from tcmviz.sweep.criteria import AUTOMATIC, CRITERIA
from tcmviz.sweep.plan import (
    Plan,
    landscape_cells,
    meant_by,
    plan_for_k,
    plan_for_predictors,
    plan_for_scores,
    power_schedule,
    usual_k_values,
)
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.study import DEFAULT_SEEDS, run_plan
from tcmviz.sweep.tables import basis, overview, sheet_of, summary_of
from tcmviz.text.wording import percent

_REPEATABLE = ("k", "k_growth")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for flag, item, example, purpose in (
        ("--k-values", whole, "1,3,10", "constants: the vote's K or the ratio's k, whichever a run uses"),
        ("--k-powers", number, "0.2,0.4", "exponents a of K = n^a; implies --predictor universal"),
        ("--schedules", str, "30,2*n^0.3", 'any formulas for K, such as "sqrt(n)/ln(n)"; likewise'),
        ("--scores", str, "lac,aps", f"scores to try with each model: {', '.join(get_args(Score))}"),
    ):
        add(flag, type=list_of(item), nargs="+", action="extend", default=[], metavar=example, help=purpose)
    add("--landscape", action="store_true", help="a grid of scales c and exponents a of K = c·n^a")
    add(
        "--predictors",
        type=list_of(_predictor_name),
        nargs="*",
        action="extend",
        metavar="ratio,forest",
        help="the usual predictors, or any of universal, ratio, logistic, forest, boosting, bayes, outputs",
    )
    add("--seeds", type=whole, default=DEFAULT_SEEDS, metavar="N", help="how many, from --seed on (20)")
    add_delta_argument(parser)
    add(
        "--criterion",
        type=lambda text: text.replace("-", "_"),
        choices=[AUTOMATIC, *CRITERIA],
        default=AUTOMATIC,
        help="what to rank by (auto: uncertain, and empty once uncertainty is gone; "
        "size for predictors on more than two labels)",
    )
    add("--json", action="store_true", help="print one JSON object, and nothing else")
    add("--csv", type=Path, metavar="OUT.csv", help="write a line for each K or predictor")
    add_experiment_arguments(parser, _REPEATABLE)


def _predictor_name(text: str) -> str:
    if Path(text).suffix:
        raise argparse.ArgumentTypeError(f"{text!r} is a file, so put it before --predictors")
    return text


def execute(arguments: argparse.Namespace) -> None:
    require_standard_output()
    result = with_progress(lambda progress: _sweep(arguments, progress))
    try:
        if arguments.json:
            print(json.dumps(summary_of(result), allow_nan=False))
        else:
            _print_summary(result, arguments)
    finally:  # Neither a closed pipe nor a file that cannot be written may lose a long sweep.
        if arguments.csv:
            write_csv(arguments.csv, SWEEP, *sheet_of(result))


def _sweep(arguments: argparse.Namespace, progress: Progress) -> SweepResult:
    session = session_from(arguments, progress, _options(arguments))
    if arguments.csv:
        require_output(arguments.csv, SWEEP, arguments, session)
    delta, plan = arguments.delta or session.delta, _plan(arguments, session.experiment)
    return run_plan(plan, arguments.seeds, [delta], progress=progress).at(delta, arguments.criterion)


def _joined(lists: list[tuple[Any, ...]] | None) -> list[Any]:
    """Join the comma-separated lists that one flag was given."""
    return [value for values in lists or [] for value in values]


def _options(arguments: argparse.Namespace) -> Given:
    """Return the experiment's options, with the predictor that the values to compare imply."""
    options = without(options_from(arguments), *_REPEATABLE)
    if names := _joined(arguments.predictors):
        kind = meant_by(names[0], Vote())[0].kind
        is_chosen = of_part(options, "kind", "parameter") or is_saved_experiment(arguments.file)
        return options if is_chosen else {"predictor": kind, **options}
    if arguments.predictors is not None:
        return options
    if arguments.k_powers or arguments.schedules or arguments.landscape:
        options = {"predictor": Vote().kind, **options}
    if arguments.k_growth:
        return options | {"k_growth": arguments.k_growth[0]}
    return options | {"k": arguments.k[0]} if arguments.k else options


def _plan(arguments: argparse.Namespace, experiment: Experiment) -> Plan:
    """Return what the arguments ask to compare. Each --k or --k-growth adds one more value of K."""
    constants, scores = _joined(arguments.k_values), _joined(arguments.scores)
    growing = [
        *map(power_schedule, _joined(arguments.k_powers)),
        *map(Schedule.parse, _joined(arguments.schedules)),
        *(landscape_cells(experiment).values() if arguments.landscape else ()),
    ]
    ks = [*constants, *(arguments.k or []), *growing, *map(Schedule.of, arguments.k_growth or [])]
    if arguments.predictors is not None:
        return plan_for_predictors(experiment, _joined(arguments.predictors), scores, ks)
    if scores or not (ks or experiment.predictor.k_symbol):
        return plan_for_scores(experiment, scores, ks)
    if ks and not (constants or growing):
        ks = [*usual_k_values(experiment), *ks]
    return plan_for_k(experiment, ks)


def _print_summary(result: SweepResult, arguments: argparse.Namespace) -> None:
    columns = overview(result)
    print(f"Best run: {caption(result.best.experiment)}", basis(result), sep="\n")
    print_table(columns, zip(*columns.values(), strict=True))
    if result.criterion.bound_name and result.plan.is_of_k:
        about = "=" if result.study.theory.exact else "≈"
        print(f"{result.criterion.bound_name} {about} {percent(result.bound)}.")
    print(recommendation(result), *caveats(result), sep="\n")
    if arguments.predictors is None and not (result.best.experiment.predictor.k_symbol or result.best.model):
        print("These differ only in their score: --predictors compares other predictors too.")
    is_chosen = of_part(options_from(arguments), "kind", "parameter")
    verb = "replace the predictor's options with" if is_chosen and not result.plan.is_of_k else "add"
    print(f"To use it, {verb}: {for_shell(result.best.options)}")
