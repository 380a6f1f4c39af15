"""The command `tcmviz predict`, which writes a region for each row that has no label."""

import argparse
from pathlib import Path

from tcmviz.analysis.groups import groups_of
from tcmviz.analysis.predictions import predict_new
from tcmviz.captions import caption
from tcmviz.cli.arguments import (
    add_check_argument,
    add_delta_argument,
    add_experiment_arguments,
    add_group_argument,
    require_output,
    session_from,
    stop_if_checked,
)
from tcmviz.cli.terminal import require_standard_output, with_progress
from tcmviz.data.new_rows import new_objects
from tcmviz.engine.online import run
from tcmviz.engine.stream import stream_of
from tcmviz.formats.destination import spare_inputs
from tcmviz.formats.export.kinds import PREDICTIONS
from tcmviz.formats.export.tables import write_predictions
from tcmviz.options.building import expanded
from tcmviz.options.values import for_shell
from tcmviz.support.progress import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--new", type=expanded, metavar="NEW", help="a table of new rows (FILE's own rows with no label)")
    add("-o", "--output", type=Path, required=True, metavar="OUT.csv", help="a line for each new row")
    add_delta_argument(parser)
    add_group_argument(parser)
    add_check_argument(parser)
    add_experiment_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    def work(progress: Progress) -> tuple[list[str], list[str]]:
        session = session_from(arguments, progress)
        experiment, delta = session.experiment, arguments.delta or session.delta
        spare_inputs(arguments.output, [arguments.new] if arguments.new else [])
        require_output(arguments.output, PREDICTIONS, arguments, session)
        stream = stream_of(experiment, progress)
        new = new_objects(arguments.new, stream.dataset, experiment.source, progress)
        group = groups_of(stream, arguments.group).column if arguments.group else session.display.group
        predictions = predict_new(run(experiment, progress, stream), new, progress, group)
        write_predictions(predictions, delta, arguments.output, progress)
        verdict = predictions.verdict(delta, progress)
        lines = [
            caption(experiment),
            predictions.in_words(delta),
            *predictions.warnings,
            *predictions.notes,
            f"The run on the known rows: {verdict.finding}",
            *verdict.notes,
            *(f"{each.cure} (add {for_shell(each.options)}): {each.effect}." for each in verdict.suggestions),
        ]
        return lines, predictions.alarms(delta, progress) if arguments.check else []

    require_standard_output()
    lines, alarms = with_progress(work)
    print(*lines, sep="\n")
    stop_if_checked(arguments, alarms)
