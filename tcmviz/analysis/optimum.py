"""The success curves of an experiment's data: exact for a distribution, else an estimate."""

from tcmviz.cache import Cache
from tcmviz.data.loading import load
from tcmviz.data.sources import Known, Source, distribution_of
from tcmviz.experiment import Experiment
from tcmviz.progress import Progress
from tcmviz.stream import scaling_of
from tcmviz.theory.success import SuccessCurves

_found: Cache[tuple[Source, str], SuccessCurves] = Cache(24 * 2**20, lambda curves: 3 * curves.mass.nbytes)


def optimum_key(experiment: Experiment) -> tuple[Source, str]:
    """Equal for experiments that have the same curves."""
    return experiment.source, "none" if isinstance(experiment.source, Known) else experiment.scale


def success_curves(experiment: Experiment, progress: Progress) -> SuccessCurves:
    return _found.get_or_make(optimum_key(experiment), lambda: _compute(experiment, progress))


def _compute(experiment: Experiment, progress: Progress) -> SuccessCurves:
    if isinstance(experiment.source, Known):
        return SuccessCurves.of(distribution_of(experiment.source))
    from tcmviz.theory.estimate import estimate_success

    dataset = load(experiment.source, progress)
    scaling = scaling_of(dataset) if experiment.scale == "standard" else None
    objects = scaling.apply(dataset.objects) if scaling else dataset.objects
    return estimate_success(objects, dataset.labels, len(dataset.label_names), progress)
