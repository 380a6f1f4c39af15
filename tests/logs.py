"""Made-up logs of a model in service, under teachers who are blind and teachers who look."""

import numpy as np
import pandas as pd

import tcmviz


def log_of(teacher, count, seed, *, drifts=False):
    """A teacher gives each label's time: NaN for never, or infinity to leave the label itself blank."""
    rng, time = np.random.default_rng(seed), np.arange(count)
    signal = rng.normal(size=count)
    if drifts:  # A trend, a daily cycle, and neighbours that resemble each other.
        signal = np.convolve(rng.normal(size=count + 5), np.ones(6), "valid") / np.sqrt(6)
        signal += 2 * time / count - 1 + np.sin(2 * np.pi * time / 48)
    chance = 1 / (1 + np.exp(2 - 2 * signal))
    rows = pd.DataFrame(
        {"time": time, "p_yes": chance, "y": np.where(rng.random(count) < chance, "yes", "no")}
    )
    came = np.asarray(teacher(rows, rng), dtype=float)
    return rows.assign(came=np.where(np.isinf(came), np.nan, came), y=rows.y.mask(np.isinf(came)))


def run_of(log, **options):
    return tcmviz.run(log, label="y", model_outputs="p_yes", time="time", label_time="came", **options)


def _waited(rows, rng, mean):
    return rows.time + rng.exponential(mean, len(rows))


def _only(rows, rng, chance, otherwise=np.nan):
    return np.where(rng.random(len(rows)) < chance, _waited(rows, rng, 20), otherwise)


def _is_hard(rows):
    return rows.p_yes.between(0.25, 0.75)


def _is_wrong(rows):
    return (rows.p_yes > 0.5) != (rows.y == "yes")


BLIND = {
    "daily batches": lambda rows, rng: (rows.time // 48 + 1) * 48,
    "random lags": lambda rows, rng: _waited(rows, rng, 100),
    "random lags, in batches": lambda rows, rng: (_waited(rows, rng, 30) // 48 + 1) * 48,
    "a growing backlog": lambda rows, rng: _waited(rows, rng, 1 + rows.time / 5),
    "a random 15%": lambda rows, rng: _only(rows, rng, 0.15),
    "ever fewer, left blank": lambda rows, rng: _only(rows, rng, 1 - rows.time / len(rows), np.inf),
    "only by day": lambda rows, rng: _only(rows, rng, rows.time % 48 < 20),
    "the latest are pending": lambda rows, rng: (t := _waited(rows, rng, 200)).where(t < len(rows), np.inf),
}
LOOKING = {
    "yes takes twice as long": lambda rows, rng: _waited(rows, rng, np.where(rows.y == "yes", 200, 100)),
    "yes takes 1.3 times as long": lambda rows, rng: _waited(rows, rng, np.where(rows.y == "yes", 130, 100)),
    "mistakes come twice as soon": lambda rows, rng: _waited(rows, rng, np.where(_is_wrong(rows), 50, 100)),
    "hard cases, and 10%": lambda rows, rng: _only(rows, rng, np.where(_is_hard(rows), 1, 0.1)),
    "hard cases twice as often": lambda rows, rng: _only(rows, rng, np.where(_is_hard(rows), 0.4, 0.2)),
    "the same, left blank": lambda rows, rng: _only(rows, rng, np.where(_is_hard(rows), 0.4, 0.2), np.inf),
}
