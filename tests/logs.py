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


def write_full_log(path, count=300, seed=0):
    """Write a drifting log with features, two models' outputs, groups, times, label times and new rows."""
    rng = np.random.default_rng(seed)
    size = 1000  # A longer log of the same seed extends a shorter one.
    ward = rng.choice(["north", "south", "<b>east"], size, p=[0.5, 0.3, 0.2])
    x, z = rng.normal(size=(2, size))
    claimed = np.column_stack([2 * x, -2 * x, z - 1])
    true = claimed * np.where((ward == "south") | (np.arange(size) > 200), -0.5, 1.5)[:, None]
    names = np.array(["cat", "dog", "owl"])
    time = pd.Timestamp("2024-03-01") + pd.to_timedelta(5 * np.arange(size), "h")
    rows = pd.DataFrame(
        {
            "x": x.round(3),
            "z": z.round(1),
            "ward": ward,
            "time": time,
            "came": (time + pd.to_timedelta(rng.exponential(40, size), "h")).ceil("D"),
            "y": names[(true + rng.gumbel(size=(size, 3))).argmax(axis=1)],
        }
    )
    for model, logits in (("p", claimed), ("b", claimed / 3)):
        rows[[f"{model}_{name}" for name in names]] = np.exp(logits) / np.exp(logits).sum(axis=1)[:, None]
    rows["came"] = rows.came.mask(rng.random(size) < 0.2)
    rows.loc[count - 10 :, ["y", "came"]] = None
    rows[:count].to_csv(path, index=False)
    return path
