"""Match a model's outputs to the labels, so that each label has one column of probabilities.

Names decide wherever they can. Unnamed columns are in scikit-learn's order, unless their values clearly show
another. Start at `match_outputs`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tcmviz.data.dataset import OutputScale, ordered_labels
from tcmviz.data.probabilities import HELD_OUT, as_probabilities, better_order
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.columns import ColumnCategories
from tcmviz.data.tables.outputs import Outputs, is_anonymous, labels_in_names
from tcmviz.data.tables.spelling import PROBABILITY_WORDS, word_key, words_of
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, listed, quoted

# What a log holds where no label has come yet. The first few are never classes, and the others may be.
_NEVER_A_LABEL = {"pending", "unlabelled", "unlabeled", "tbd", "todo", "awaiting"}
_NO_LABEL_YET = _NEVER_A_LABEL | {"-1", "-100", "-999", "unknown", "none", "null", "missing", "-", "open"}
_WEKA_LABEL = re.compile(r"([1-9]\d*):(.+)")
SCALE_NOTES: dict[OutputScale, str] = {
    "unnormalised": "The outputs sum only roughly to one, so each row is divided by its sum.",
    "percentages": "The outputs are taken as percentages.",
    "log-probabilities": "The outputs are taken as log-probabilities.",
    "logits": "The outputs are taken as logits, and put through a softmax.",
}
_CLEAR_DEVIATIONS = 3


class Misfit(Refusal):
    """The columns are not outputs for these labels. If they were only guessed to be, they stay features."""


@dataclass(frozen=True, eq=False)
class Match:
    outputs: Outputs
    labels: ColumnCategories
    """These name every output, even one that is never the truth. A row that awaits its label has none."""
    order: tuple[int, ...]
    """For each label, the position of its output."""
    notes: list[str]
    unlabelled: tuple[str, ...] = ()
    """The values that were taken to mean no label yet."""
    is_confidence: bool = False
    """Whether the one output is the probability of whichever label the model predicted."""
    scale: OutputScale = "probabilities"
    is_borne_out: bool = True
    """Whether the names or the values of the outputs show that they are for these labels."""


def match_outputs(
    outputs: Outputs, labels: ColumnCategories, predicted: ColumnCategories | None, choices: ImportChoices
) -> Match:
    """Decide the scale of the outputs and the label of each. `predicted` is the model's own prediction."""
    scale = outputs.scale(outputs.sample)
    if choices.logits or (choices.logits is False and scale == "logits"):
        scale = "logits" if choices.logits else "probabilities"
    sample = as_probabilities(outputs.sample.copy(), scale, outputs.sample_rows + 1)
    if len(outputs.entries) == 1:
        match = _match_single(outputs, sample, labels, predicted, choices.earlier_rules)
    else:
        match = _match_several(outputs, sample, labels, choices.earlier_rules)
    labels = match.labels
    has_skill = match.is_confidence or _has_skill(sample[:, match.order], labels.codes[outputs.sample_rows])
    # Any numbers could be logits, so those that are not called so must at least beat chance.
    is_called_so = not PROBABILITY_WORDS.isdisjoint(words_of(outputs.names[0]))
    if scale == "logits" and not (choices.model_outputs or choices.logits or is_called_so or has_skill):
        raise Misfit("")
    words = [name for name in labels.names[:2] if not name.lstrip("-").isdigit()]
    is_named = any(word.lower() in name.lower() for word in words for name in outputs.names if len(word) > 1)
    notes = [HELD_OUT, *([SCALE_NOTES[scale]] if scale in SCALE_NOTES else []), *match.notes]
    return replace(match, scale=scale, notes=notes, is_borne_out=has_skill or is_named)


def _has_skill(probabilities: Floats, labels: Ints) -> bool:
    """Return whether the labels get clearly more probability in their own rows than they do on average."""
    probabilities, labels = probabilities[labels >= 0], labels[labels >= 0]
    if not len(labels):
        return False
    # Weighting by the labels' shares keeps a model that only knows the commonest label from passing.
    excess = probabilities - probabilities.mean(axis=0)
    shares = np.bincount(labels, minlength=excess.shape[1]) / len(labels)
    return _clearly_positive(excess[np.arange(len(labels)), labels] - excess @ shares)


def _relabelled(
    labels: ColumnCategories, names: Sequence[str], renamed: dict[str, str]
) -> tuple[ColumnCategories, tuple[str, ...]]:
    """Return the labels under these names, and the old names that have no place among them."""
    places = {name: place for place, name in enumerate(names)}
    lookup = [places.get(renamed.get(name, name), -1) for name in labels.names]
    dropped = tuple(name for name, place in zip(labels.names, lookup, strict=True) if place < 0)
    return ColumnCategories(tuple(names), np.array([*lookup, -1])[labels.codes], labels.merged), dropped


def _without_weka_numbers(names: Sequence[str]) -> dict[str, str]:
    """Weka writes each label after its column's number, as in 2:almond."""
    found = [match for name in names if (match := _WEKA_LABEL.fullmatch(name))]
    is_weka = len({match[1] for match in found}) == len({match[2] for match in found}) == len(names)
    return {match[0]: match[2] for match in found} if is_weka else {}


def _match_several(outputs: Outputs, sample: Floats, labels: ColumnCategories, earlier_rules: bool) -> Match:
    count, truth = len(outputs.entries), labels.codes[outputs.sample_rows]
    renamed = {} if earlier_rules else _without_weka_numbers(labels.names)
    by_name = None if earlier_rules else _by_name(outputs.names, labels.names, renamed)
    names_are_words = by_name is not None and not all(name.lstrip("-").isdigit() for name in by_name)
    offers = [by_name] if by_name else []
    offers += [] if names_are_words else _by_position(count, labels.names, earlier_rules)
    real = {renamed.get(name, name) for name in labels.names if name.lower() not in _NO_LABEL_YET}
    fitting = [each for each in offers if real <= {*each} and (renamed or len({*each} & {*labels.names}) > 1)]
    if not fitting:
        raise _no_fit(count, labels.names, sorted(real - {*by_name}) if by_name and names_are_words else [])

    def agreement(names: list[str]) -> int:
        """Count the model's hits among the rows that every offer counts as labelled."""
        is_real = np.array([*(name in real for name in labels.names), False])[truth]
        places = _relabelled(labels, names, renamed)[0].codes[outputs.sample_rows]
        return int(np.count_nonzero((places == sample.argmax(axis=1)) & is_real))

    columns = fitting[0] if earlier_rules else max(fitting, key=agreement)
    matched, dropped = _relabelled(labels, ordered_labels(columns), renamed)
    order, truth = [columns.index(name) for name in matched.names], matched.codes[outputs.sample_rows]
    if (
        not names_are_words
        and not earlier_rules
        and (np.diff(sample) <= 0).all()
        and _clearly_positive(sample[:, 0] - 0.1 - (truth == order.index(0)))
    ):
        raise Refusal(
            "The outputs fall from left to right in every row, so they are ranked and no column is one "
            "label's: save a column for each label."
        )
    is_numbered = all(name.lstrip("-").isdigit() for name in matched.names)
    notes = []
    if better := better_order(sample[truth >= 0][:, order], truth[truth >= 0]):
        order = [order[place] for place in better]
        in_turn = [matched.names[order.index(place)] for place in range(count)]
        # Numbers that were given to scikit-learn as text have 10 before 2.
        is_open = (
            not is_numbered
            or in_turn == sorted(in_turn)
            or not any(map(re.compile(r"\d").search, outputs.names))
        )
        if columns is by_name or not is_open:
            raise Refusal(
                "By their values, the model outputs are in another order than their names or places say: "
                f"they are those of {listed([*map(quoted, in_turn)])}. Correct the labels, or the columns."
            )
        notes.append(
            f"By their values, the outputs are those of {listed([*map(quoted, in_turn)])}, in that order."
        )
    elif columns is not by_name and not is_numbered:
        notes.append(f"The outputs are taken as those of {listed([*map(quoted, columns)])}, in that order.")
    return Match(outputs, matched, tuple(order), notes, dropped)


def _by_name(names: list[str], labels: Sequence[str], renamed: dict[str, str]) -> list[str] | None:
    """Return each column's label, if the names of the columns or Weka's numbers say so."""
    if renamed:
        numbered = {int(name.partition(":")[0]): plain for name, plain in renamed.items()}
        return [numbered.get(number, f"label {number}") for number in range(1, len(names) + 1)]
    if is_anonymous(names) and not all(map(str.isdigit, names)):
        return None
    found = labels_in_names(names, labels)
    if None in found:  # The names share no frame, but each may have its label as a word of its own.
        found = [_label_among_words(name, labels) for name in names]
    unknown = [label for label in found if label not in labels]
    missing = [label for label in labels if label not in found and label.lower() not in _NO_LABEL_YET]
    if len(names) == 2 and len(unknown) == len(missing) == 1 and not missing[0].lstrip("-").isdigit():
        found = [missing[0] if label in unknown else label for label in found]  # As in p_spam and p_other.
    complete = [label for label in found if label]
    is_telling = len(set(complete)) == len(names) and len({*complete} & {*labels}) > 1
    return complete if is_telling else None


def _label_among_words(name: str, labels: Sequence[str]) -> str | None:
    """Return the longest label that stands in the name as a word of its own. The 1 of x1 does not."""
    inside = (label for label in labels if label.lower() in name.lower())
    return max(
        (each for each in inside if re.search(rf"(?i)(?<![^\W_]){re.escape(each)}(?![^\W_])", name)),
        key=len,
        default=None,
    )


def _by_position(count: int, labels: Sequence[str], earlier_rules: bool) -> list[list[str]]:
    """Return the ways in which unnamed columns could stand for the labels, the likeliest first."""
    offers = []
    for no_labels in (set(),) if earlier_rules else (_NEVER_A_LABEL, _NO_LABEL_YET):
        kept = list(ordered_labels(name for name in labels if name.lower() not in no_labels))
        # scikit-learn sorts words by code point, which puts Zebra before apple.
        are_words = any(re.search(r"[^\d.eE+-]", name) for name in kept)
        offers += [sorted(kept) if are_words and not earlier_rules else kept] if len(kept) == count else []
    return [*offers, *([str(number) for number in range(first, first + count)] for first in (0, 1))]


def _no_fit(count: int, labels: Sequence[str], without_column: list[str]) -> Refusal:
    if without_column:
        return Refusal(
            f"No model output is named after {listed([*map(quoted, without_column)])}: give a column for "
            "every label, or name the values that mean no label yet (--unlabelled)."
        )
    return Misfit(
        f"There are {len(labels)} labels and {counted(count, 'column')} of model outputs: give one for each "
        f"of {listed([*map(quoted, labels)])}, or name the values that mean no label yet (--unlabelled)."
    )


def _match_single(
    outputs: Outputs,
    sample: Floats,
    labels: ColumnCategories,
    predicted: ColumnCategories | None,
    earlier_rules: bool,
) -> Match:
    """Decide whose probability one column is: one of two labels', or that of the label that was predicted."""
    name, values = quoted(outputs.names[0]), sample[:, 1]
    real = [each for each in labels.names if len(labels.names) == 2 or each.lower() not in _NO_LABEL_YET]
    renamed = {} if earlier_rules else _without_weka_numbers(real)
    if len(real) != 2:
        raise Misfit(
            f"There are {len(real)} labels, and {name} holds one number a row, such as the confidence of the "
            "predicted label: save the model's probability for every label."
        )
    matched, dropped = _relabelled(labels, ordered_labels(renamed.get(each, each) for each in real), renamed)
    truth = matched.codes[outputs.sample_rows]
    if (
        predicted is not None
        and not earlier_rules
        and values.min() >= 0.5
        and not _is_cut_by(values, predicted.codes[outputs.sample_rows])
    ):
        if not {word_key(renamed.get(each, each)) for each in predicted.names} <= {
            *map(word_key, matched.names)
        }:
            raise Misfit(
                f"{name} looks like the confidence of the predicted label, but the predictions are not "
                "spelled as the labels are: correct them."
            )
        note = (
            f"{name} is taken as the probability of the predicted label, and the other label gets the rest."
        )
        return Match(outputs, matched, (0, 1), [note], dropped, is_confidence=True)
    sample, truth = sample[truth >= 0], truth[truth >= 0]
    named = _label_among_words(outputs.names[0], matched.names)
    if named is None and not earlier_rules:
        named = (
            _label_among_words(" ".join(words_of(outputs.names[0])), matched.names)
            if not is_anonymous(outputs.names)
            else None
        )
    whose = _whose(sample, truth, matched.names.index(named) if named else None, earlier_rules)
    if (
        not (named or earlier_rules)
        and values.min() >= 0.5
        and _clearly_positive(sample[:, 1] - 0.2 - (truth == whose))
    ):
        raise Misfit(
            f"{name} is never below one half, and is too high to be the probability of either label. If it "
            "is the confidence of the predicted label, name the column of predictions (--prediction)."
        )
    note = f"The one column is taken as the probability of {quoted(matched.names[whose])}."
    return Match(outputs, matched, (0, 1) if whose else (1, 0), [note], dropped)


def _is_cut_by(values: Floats, predicted: Ints) -> bool:
    """Return whether a threshold on the values gives the prediction, as with one label's probability."""
    sides = [values[predicted == code] for code in np.unique(predicted[predicted >= 0])]
    return len(sides) == 2 and (sides[0].max() <= sides[1].min() or sides[1].max() <= sides[0].min())


def _whose(both: Floats, truth: Ints, named: int | None, earlier_rules: bool) -> int:
    """Return the label whose probability is in the second column, going by the strongest evidence."""
    if better_order(both, truth):
        return 0
    if better_order(both[:, ::-1], truth):
        return 1
    if named is not None or earlier_rules:
        return 1 if named is None else named
    together = (both[:, 1] - both[:, 1].mean()) * (truth - truth.mean())
    if _clearly_positive(together) or _clearly_positive(-together):
        return int(together.sum() > 0)
    # The values hardly tell the labels apart, but a mean of 0.9 still suits only the commoner label.
    return 0 if _clearly_positive((both[:, 1] - truth) ** 2 - (both[:, 0] - truth) ** 2) else 1


def _clearly_positive(terms: Floats) -> bool:
    return bool(terms.sum() > _CLEAR_DEVIATIONS * terms.std() * np.sqrt(len(terms)))


def is_prediction_of(outputs: Outputs, codes: Floats) -> bool:
    """Return whether a column of classes follows the highest output in every row where that is not tied."""
    sample, codes = outputs.sample, codes[outputs.sample_rows]
    sample, classes = sample[~np.isnan(codes)], np.unique(codes[~np.isnan(codes)], return_inverse=True)[1]
    if not len(sample) or not classes.any():
        return False
    if sample.shape[1] == 1:
        return _is_cut_by(sample[:, 0], classes)
    is_clear = np.count_nonzero(sample == sample.max(axis=1, keepdims=True), axis=1) == 1
    pairs = {*zip(sample.argmax(axis=1)[is_clear].tolist(), classes[is_clear].tolist(), strict=True)}
    return 1 < len(pairs) == len({top for top, _ in pairs}) == len({each for _, each in pairs})


def expected_mistakes(outputs: Outputs) -> float:
    """Return how many of the sampled rows the model itself expects to get wrong."""
    try:
        sample = as_probabilities(
            outputs.sample.copy(), outputs.scale(outputs.sample), outputs.sample_rows + 1
        )
    except Refusal:
        return 0
    return float((1 - sample.max(axis=1)).sum())
