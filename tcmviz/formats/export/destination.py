"""Where an export may be written."""

from contextlib import suppress
from pathlib import Path

from tcmviz.data.sources import Table
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment


def spare_tables(path: Path, *experiments: Experiment) -> None:
    """Refuse a path that leads, by any name or link, to a table that one of the experiments reads."""
    for source in (experiment.source for experiment in experiments):
        with suppress(OSError):  # One of the two does not exist.
            if isinstance(source, Table) and path.samefile(source.path):
                raise Refusal(f"{path} is the table that the experiment reads: choose another name.")


def require_folder(path: Path) -> None:
    """So that a slip in the name is refused before long work, not after it."""
    if not path.parent.is_dir():
        raise Refusal(
            f"{path} could not be written (there is no folder {path.parent}): choose another place."
        )
