"""The built-in synthetic sources. A new one is one entry in `RECIPES`."""

from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from tcmviz.data.distributions import Distribution, LineDistribution, PlaneMixture
from tcmviz.support.arrays import Floats


@dataclass(frozen=True)
class NoiseParameter:
    """The one adjustable number of a source."""

    name: str
    default: float
    low: float
    high: float


@dataclass(frozen=True)
class Recipe:
    title: str
    description: str
    build: Callable[[float], Distribution]
    noise_parameter: NoiseParameter | None = None


def letters(count: int) -> tuple[str, ...]:
    return tuple(ascii_uppercase[:count])


def _two_labels(
    chance: Callable[[Floats], Floats], names: tuple[str, str] = ("0", "1"), atoms: int | None = None
) -> Distribution:
    def weights(x: Floats) -> Floats:
        second = chance(x)
        return np.stack([1 - second, second])

    return LineDistribution(names, weights, atoms)


def _two_groups() -> Distribution:
    """The majority's label changes sharply in the middle of its stretch, and the minority's all along it."""
    border = 0.8

    def weights(x: Floats) -> Floats:
        second = np.where(x < border, 1 / (1 + np.exp((border / 2 - x) / 0.012)), (1 - x) / (1 - border))
        return np.stack([1 - second, second])

    return LineDistribution(("0", "1"), weights, groups=(("majority", 0), ("minority", border)))


def _bands(centres: Floats, width: float) -> Distribution:
    return LineDistribution(
        letters(len(centres)), lambda x: np.exp((x - centres[:, None]) ** 2 / (-2 * width**2))
    )


def _classes(spread: float, *centres_by_label: Floats) -> Distribution:
    centres = np.concatenate(centres_by_label)
    owners = np.repeat(np.arange(len(centres_by_label)), [len(each) for each in centres_by_label])
    return PlaneMixture(letters(len(centres_by_label)), centres, np.full(len(centres), spread), owners)


def _arc(x: float, y: float, radius: float, start: float, stop: float, count: int) -> Floats:
    angles = 2 * np.pi * (start + (stop - start) * (np.arange(count) + 0.5) / count)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


RECIPES = {
    "three-bands": Recipe(
        "Three bands",
        "Three labels along a line, overlapping at their borders.",
        lambda width: _bands(np.array([0.17, 0.5, 0.83]), width),
        NoiseParameter("Overlap", 0.13, 0.03, 0.4),
    ),
    "ramp": Recipe("Ramp", "Label 1 has probability x.", lambda _: _two_labels(lambda x: x)),
    "noisy-step": Recipe(
        "Noisy step",
        "The label switches at ½, and a share of the labels is flipped.",
        lambda noise: _two_labels(lambda x: np.where(x < 0.5, noise, 1 - noise)),
        NoiseParameter("Noise", 0.1, 0.0, 0.5),
    ),
    "wave": Recipe(
        "Wave",
        "The likelier label changes five times, so a large K blurs it.",
        lambda noise: _two_labels(lambda x: 0.5 + (0.5 - noise) * np.sin(6 * np.pi * x)),
        NoiseParameter("Noise", 0.02, 0.0, 0.5),
    ),
    "separable": Recipe(
        "Separable",
        "The object decides the label, so δ₀ = 0.",
        lambda _: _two_labels(lambda x: ((x > 0.3) & (x < 0.7)).astype(float)),
    ),
    "pure-noise": Recipe(
        "Pure noise",
        "The label is a coin toss, whatever the object.",
        lambda _: _two_labels(lambda x: np.full(len(x), 0.5)),
    ),
    "imbalanced": Recipe(
        "Imbalanced",
        "A rare label at one end of the line.",
        lambda width: _two_labels(lambda x: 1 / (1 + np.exp((0.9 - x) / width)), ("common", "rare")),
        NoiseParameter("Overlap", 0.08, 0.01, 0.2),
    ),
    "two-groups": Recipe(
        "Two groups",
        "A majority that is easy to label, and a minority, with x above 0.8, that is hard.",
        lambda _: _two_groups(),
    ),
    "discrete": Recipe(
        "Six objects (ties)",
        "Only six objects exist, so σ has to break ties in distance.",
        lambda noise: _two_labels(lambda x: noise + (1 - 2 * noise) * np.clip(1.2 * x - 0.1, 0, 1), atoms=6),
        NoiseParameter("Noise", 0.02, 0.0, 0.5),
    ),
    "alphabet": Recipe(
        "Alphabet",
        "Twenty-six labels along a line.",
        lambda width: _bands((np.arange(26) + 0.5) / 26, width),
        NoiseParameter("Overlap", 0.015, 0.005, 0.1),
    ),
    "blobs": Recipe(
        "Blobs",
        "Three Gaussian classes in the plane.",
        lambda spread: _classes(spread, *_arc(0.5, 0.45, 0.22, 1 / 12, 13 / 12, 3)[:, None]),
        NoiseParameter("Overlap", 0.13, 0.03, 0.4),
    ),
    "moons": Recipe(
        "Moons",
        "Two interlocking arcs in the plane.",
        lambda spread: _classes(spread, _arc(0.35, 0.42, 0.3, 0, 0.5, 16), _arc(0.65, 0.58, 0.3, 0.5, 1, 16)),
        NoiseParameter("Overlap", 0.05, 0.03, 0.3),
    ),
    "rings": Recipe(
        "Rings",
        "One ring inside another.",
        lambda spread: _classes(spread, _arc(0.5, 0.5, 0.16, 0, 1, 24), _arc(0.5, 0.5, 0.38, 0, 1, 24)),
        NoiseParameter("Overlap", 0.08, 0.04, 0.3),
    ),
}
