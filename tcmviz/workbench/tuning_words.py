"""What the Tuning tab's banner says."""

from tcmviz.sweep.cost import seconds_a_seed
from tcmviz.sweep.verdict import caveats, recommendation
from tcmviz.text.wording import counted, level
from tcmviz.workbench.attempts import State
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.tuning import Tuning


def headline(tuning: Tuning) -> str:
    if tuning.reading:
        return recommendation(tuning.reading)
    if tuning.plan is None:
        return "The predictor in use has no K that this page can sweep."
    runs = counted(len(tuning.plan.settings) * tuning.seeds, "run")
    work = f"{runs} of {counted(tuning.plan.experiment.length, 'trial')}"
    if tuning.state is State.RUNNING:
        return f"Making {work}…"
    minutes = round(seconds_a_seed(tuning.plan) * tuning.seeds / 60)
    return (
        f"Press Start to make {work}"
        + f": roughly {counted(minutes, 'minute')} on one core" * (minutes > 0)
        + "."
    )


def remarks(tuning: Tuning, bench: Workbench) -> str:
    reading = tuning.reading
    sentences: list[str] = []
    if reading:
        if not tuning.is_exact:
            shown, wanted = level(reading.significance), level(bench.significance)
            mend = "Cancel, then Start," if tuning.state is State.RUNNING else "Start"
            sentences.append(f"Figures are for δ = {shown}, the nearest counted: {mend} counts {wanted}.")
        done = reading.study.seeds
        seeds = counted(done, "seed") if done == tuning.seeds else f"{done} of {tuning.seeds} seeds so far"
        sentences += [f"{seeds}, {'95%' if done > 1 else 'no'} intervals.", *caveats(reading)]
        if tuning.takes_values and all(each.experiment != bench.wanted for each in reading.plan.settings):
            sentences.append("The predictor in use is not among these.")
    return " ".join(filter(None, sentences))
