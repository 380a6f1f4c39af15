"""Distributions that are known exactly, on the line and in the plane."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tcmviz.data.dataset import Dataset, SourceColumn
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.randomness import Purpose, uniforms

_LINE_CELLS = 20_000
_PLANE_CELLS_A_SIDE = 240
_POSTERIOR_BATCH = 20_000


class Distribution(ABC):
    """A distribution of objects, with P(y | x) defined for every x."""

    label_names: tuple[str, ...]
    feature_names: tuple[str, ...]

    @abstractmethod
    def posterior(self, objects: Floats) -> Floats:
        """P(y | x), of shape (objects, labels)."""

    @abstractmethod
    def quadrature(self) -> tuple[Floats, Floats]:
        """Objects and weights that stand for the distribution of objects in an integral."""

    @abstractmethod
    def box(self) -> tuple[Floats, Floats]:
        """The lowest and highest corner of a box that holds all but a negligible share of the objects."""

    @abstractmethod
    def _draw(self, count: int, seed: int) -> tuple[Floats, Ints]: ...

    def sample(self, count: int, seed: int) -> Dataset:
        """Independent examples. A longer sample extends a shorter one."""
        objects, labels = self._draw(count, seed)
        rows, columns = np.arange(1, count + 1), self.columns(objects)
        return Dataset(objects, labels, self.label_names, self.feature_names, rows, own_columns=columns)

    def columns(self, objects: Floats) -> tuple[SourceColumn, ...]:
        """Return the columns by which these objects can be listed and grouped."""
        return tuple(map(SourceColumn, self.feature_names, objects.T))


@dataclass(frozen=True, eq=False)
class LineDistribution(Distribution):
    """x is uniform on [0, 1], or on the midpoints of `atoms` equal cells of it."""

    label_names: tuple[str, ...]
    weights: Callable[[Floats], Floats]
    """Maps x to an array of shape (labels, len(x)) that is proportional to P(y | x)."""
    atoms: int | None = None
    feature_names: tuple[str, ...] = ("x",)
    groups: tuple[tuple[str, float], ...] = ()
    """The name and the least x of each stretch of the line, if the objects belong to named groups."""

    def columns(self, objects: Floats) -> tuple[SourceColumn, ...]:
        if not self.groups:
            return super().columns(objects)
        names, starts = zip(*self.groups, strict=True)
        members = np.searchsorted(starts[1:], objects[:, 0], "right")
        return *super().columns(objects), SourceColumn("group", members.astype(float), names)

    def posterior(self, objects: Floats) -> Floats:
        weights = self.weights(np.clip(objects[:, 0], 0, 1))
        return np.ascontiguousarray((weights / weights.sum(axis=0)).T)

    def quadrature(self) -> tuple[Floats, Floats]:
        cells = self.atoms or _LINE_CELLS
        return ((np.arange(cells) + 0.5) / cells)[:, None], np.ones(cells)

    def box(self) -> tuple[Floats, Floats]:
        return np.zeros(1), np.ones(1)

    def _draw(self, count: int, seed: int) -> tuple[Floats, Ints]:
        x = uniforms(seed, Purpose.OBJECTS, count)
        if self.atoms:
            x = (np.floor(x * self.atoms) + 0.5) / self.atoms
        chance = uniforms(seed, Purpose.LABELS, count)
        labels = np.empty(count, dtype=np.int64)
        for start in range(0, count, _POSTERIOR_BATCH):
            batch = slice(start, start + _POSTERIOR_BATCH)
            running = np.cumsum(self.weights(x[batch]), axis=0)
            labels[batch] = (running[:-1] <= chance[batch] * running[-1]).sum(axis=0)
        return x[:, None], labels


@dataclass(frozen=True, eq=False)
class PlaneMixture(Distribution):
    """Equally likely round Gaussians, each with a label. Many along an arc make a curved class."""

    label_names: tuple[str, ...]
    centres: Floats
    spreads: Floats
    owners: Ints
    feature_names: tuple[str, ...] = ("x₁", "x₂")

    def _log_densities(self, objects: Floats) -> Floats:
        """Of shape (Gaussians, objects), up to a constant."""
        across, up = (objects[:, axis] - self.centres[:, axis, None] for axis in (0, 1))
        spreads = self.spreads[:, None]
        return np.asarray((across * across + up * up) / (-2 * spreads**2) - 2 * np.log(spreads))

    def posterior(self, objects: Floats) -> Floats:
        result = np.zeros((len(objects), len(self.label_names)))
        for start in range(0, len(objects), _POSTERIOR_BATCH):
            batch = slice(start, start + _POSTERIOR_BATCH)
            logs = self._log_densities(objects[batch])
            # Added one by one, so that an object gets the same bits whatever batch it is in.
            for owner, density in zip(self.owners, np.exp(logs - logs.max(axis=0)), strict=True):
                result[batch, owner] += density
        return np.asarray(result / result.sum(axis=1, keepdims=True))

    def quadrature(self) -> tuple[Floats, Floats]:
        low, high = self._reach(4.5)
        # A Fibonacci-like lattice: unlike a square grid, it lines up with no class boundary.
        index = np.arange(_PLANE_CELLS_A_SIDE**2) + 0.5
        points = low + (high - low) * np.column_stack([index / len(index), index * 0.6180339887498949 % 1])
        return points, np.exp(self._log_densities(points)).sum(axis=0)

    def box(self) -> tuple[Floats, Floats]:
        return self._reach(3.2)

    def _reach(self, deviations: float) -> tuple[Floats, Floats]:
        margin = deviations * self.spreads[:, None]
        return (self.centres - margin).min(axis=0), (self.centres + margin).max(axis=0)

    def _draw(self, count: int, seed: int) -> tuple[Floats, Ints]:
        chosen = (uniforms(seed, Purpose.LABELS, count) * len(self.owners)).astype(np.int64)
        reach, turn = uniforms(seed, Purpose.OBJECTS, 2 * count).reshape(count, 2).T
        radius = self.spreads[chosen] * np.sqrt(-2 * np.log1p(-reach))  # Box and Muller.
        offsets = np.column_stack([radius * np.cos(2 * np.pi * turn), radius * np.sin(2 * np.pi * turn)])
        return self.centres[chosen] + offsets, self.owners[chosen]
