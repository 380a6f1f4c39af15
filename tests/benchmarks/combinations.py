"""Check that every output agrees, on random combinations of the options: `[COUNT] [FIRST SEED]`."""

import contextlib
import io
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path
from random import Random

import tcmviz
from tcmviz.errors import Refusal
from tests.combinations import CHECKS, random_options
from tests.logs import write_full_log


def outcomes(options, folder):
    try:
        trace = tcmviz.run(**options)
    except Refusal as refusal:
        yield f"refused: {refusal}"
        return
    yield "ran"
    for check in CHECKS:
        try:
            check(trace, folder)
        except Refusal as refusal:
            yield f"{check.__name__} refused: {refusal}"
        except Exception:
            print(options, traceback.format_exc(limit=-3), sep="\n", flush=True)
            yield f"FAULT in {check.__name__}"


def main(count=300, first=0):
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stderr(io.StringIO()):
        folder, tally = Path(name), Counter()
        log = write_full_log(folder / "log.csv")
        for seed in range(first, first + count):
            tally.update(outcomes(random_options(Random(seed), log), folder))
    for outcome, times in tally.most_common():
        print(f"{times:5} {outcome}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
