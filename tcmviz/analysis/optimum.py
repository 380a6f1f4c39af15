"""The success curves of an experiment's data: exact for a distribution, else an estimate."""

from tcmviz.data.loading import load
from tcmviz.data.sources import Known, Source, distribution_of
from tcmviz.experiment import Experiment
from tcmviz.support.cache import Cache
from tcmviz.support.progress import Progress
from tcmviz.theory.success import SuccessCurves

_found: Cache[Source, SuccessCurves] = Cache(24 * 2**20, lambda curves: 5 * curves.mass.nbytes)


def optimum_key(experiment: Experiment) -> Source:
    """Equal for experiments that have the same curves."""
    return experiment.source


def success_curves(experiment: Experiment, progress: Progress) -> SuccessCurves:
    return _found.get_or_make(optimum_key(experiment), lambda: _compute(experiment, progress))


def _compute(experiment: Experiment, progress: Progress) -> SuccessCurves:
    if isinstance(experiment.source, Known):
        return SuccessCurves.of(distribution_of(experiment.source))
    from tcmviz.theory.estimate import estimate_success

    dataset = load(experiment.source, progress)
    images = dataset.image_side is not None
    return estimate_success(
        dataset.objects, dataset.labels, len(dataset.label_names), progress, images=images
    )
