"""`tcmviz`: the window."""

import argparse

from msgspec.structs import replace

from tcmviz.cli.arguments import is_saved_experiment, session_from, significance
from tcmviz.gui.startup import create_application
from tcmviz.progress import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--delta", type=significance, metavar="D", help="the level δ (0.05)")


def execute(arguments: argparse.Namespace) -> None:
    session, is_new = session_from(arguments, Progress()), not is_saved_experiment(arguments.file)
    session = replace(
        session, significance=arguments.delta or session.significance, trial=0 if is_new else session.trial
    )
    create_application()
    from tcmviz.gui.app import create_window, run_window

    window = create_window(session)
    window.bench.playback.playing = is_new
    run_window(window)
