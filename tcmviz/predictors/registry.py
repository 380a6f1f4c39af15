"""The kinds of predictor that can be chosen by name, and the choice of a default among them."""

from tcmviz.data.sources import Facts
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.neighbours import Ratio, Vote
from tcmviz.predictors.probabilistic import Bayes, GivenOutputs, Inductive

PREDICTORS: dict[str, type[Predictor]] = {
    each().kind: each for each in (Vote, Ratio, Bayes, GivenOutputs, Inductive)
}

_FEW_LABELS = 3
_MANY_REPEATS = 0.5


def default_predictor(facts: Facts) -> tuple[Predictor, str]:
    """Return the default predictor for some data, and a sentence that gives the reason.

    The choice depends only on the data's shape. Looking at which object has which label would void the
    guarantee.
    """
    vote, ratio = "The vote is the default for this data: ", "The ratio is the default for this data: "
    if facts.by_hand:
        return Ratio(deterministic=True), ratio + "its scores are fractions that can be checked on paper."
    if facts.model_outputs:
        return GivenOutputs(), "The model's own probabilities give the scores."
    if facts.features == 1:
        return Vote(), vote + "it has one feature, as in the paper's construction."
    if facts.images:
        return Ratio(), ratio + "its objects are images, which lie close to others of their label."
    if facts.rows and facts.repeats >= _MANY_REPEATS * facts.rows:
        return Vote(), vote + "most of its objects repeat, which would tie the ratio at 0/0."
    if facts.labels and facts.labels <= _FEW_LABELS:
        return (
            Vote(),
            vote + f"it has only {facts.labels} labels, and a vote copes better with their overlap.",
        )
    return Ratio(), ratio + "it has many labels, and a vote would keep either one of them or all."


def moved_to(predictor: Predictor, facts: Facts, earlier: Facts) -> Predictor:
    """Return the default predictor for new data, with those settings of `predictor` that carry over.

    `facts` describes the new data, and `earlier` the data that `predictor` was used on.
    """
    default = default_predictor(facts)[0]
    if facts.by_hand != earlier.by_hand:  # Only points placed by hand are unsmoothed by default.
        predictor = predictor.but(deterministic=default.deterministic)
    return predictor.for_other_data() if default.kind == predictor.kind else default.replacing(predictor)
