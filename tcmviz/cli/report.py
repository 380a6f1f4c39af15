"""`tcmviz report`: save the audit of a model or a table as one web page."""

import argparse
from pathlib import Path

from tcmviz.cli.arguments import (
    add_check_argument,
    add_delta_argument,
    add_experiment_arguments,
    add_group_argument,
    chosen_groups,
    require_output,
    session_from,
    stop_if_checked,
)
from tcmviz.cli.terminal import with_progress
from tcmviz.engine.online import run
from tcmviz.engine.stream import stream_of
from tcmviz.engine.trace import Trace
from tcmviz.formats.export.kinds import REPORT
from tcmviz.formats.report.page import Report
from tcmviz.formats.report.writing import report_of
from tcmviz.gui.startup import create_application
from tcmviz.support.progress import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [FILE] [options] -o OUT.html"
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.html", help="the page to write"
    )
    add_delta_argument(parser)
    add_group_argument(parser)
    add_check_argument(parser)
    add_experiment_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    def audit(progress: Progress) -> tuple[Trace, Report]:
        session = session_from(arguments, progress).grouped_by(arguments.group)
        require_output(arguments.output, REPORT, arguments, session)
        stream = stream_of(session.experiment, progress)
        groups = chosen_groups(stream, arguments, session)
        column = groups.column if groups else None
        trace = run(session.experiment, progress, stream)
        return trace, report_of(trace, arguments.delta or session.delta, column, progress)

    trace, report = with_progress(audit)
    create_application(offscreen=True)
    from tcmviz.gui.export.report import write_report  # Qt is imported once it is known to start.

    write_report(report, trace, arguments.output)
    print(
        report.headline.text, *(each.text for each in report.concerns), f"Wrote {arguments.output}.", sep="\n"
    )
    stop_if_checked(arguments, report.alarms)
