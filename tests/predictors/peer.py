"""The same ratio TCM in online-cp, an independent library."""

from types import SimpleNamespace

import numpy as np
from online_cp import ConformalNearestNeighboursClassifier


def online_cp_p_values(inputs, k):
    """For an input with the ideal teacher."""
    data = inputs.examples
    peer = ConformalNearestNeighboursClassifier(k=k, label_space=np.arange(data.label_count))
    p_values = []
    for x, label, tau in zip(data.objects, data.labels, inputs.tau, strict=True):
        # It draws its own τ, which is our 1 − τ.
        peer.rnd_gen = SimpleNamespace(uniform=lambda *_, tau=tau: 1 - tau)
        with np.errstate(divide="ignore", invalid="ignore"):
            _, by_label, distances = peer.predict(x, return_p_values=True, return_update=True)
        p_values.append([by_label[y] for y in range(data.label_count)])
        peer.learn_one(x, label, distances)
    return np.array(p_values)
