"""Simulated descriptors, and the files that carry them."""
import io

import numpy as np

ROOMS = np.array(["corridor", "kitchen", "office", "lab", "stairs", "hall", "store", "yard"])


def frames(rows=240, rooms=(0, 1, 2), seed=0, width=48, stay=1, gap=1.0, world=0):
    """One robot's descriptors and labels. It stays in a room for `stay` rows at a time."""
    centres = gap * np.random.default_rng([world, width]).normal(size=(64, width))
    own = np.random.default_rng([world, width, seed + 1])
    visits = np.resize(rooms, -(-rows // stay))
    room = np.repeat(own.permutation(visits) if stay == 1 else visits, stay)[:rows]
    x = own.standard_normal((rows, width), dtype="f")
    x += (centres + 0.2 * own.normal(size=width)).astype("f")[room]
    names = np.array([*ROOMS, *(f"room{i}" for i in range(len(ROOMS), 64))])
    return x, names[room]


def histograms(x, seed=0, counts=300):
    """Sparse counts that follow the rows of x."""
    rates = np.exp(x / 2)
    rates *= counts / rates.sum(1, keepdims=True)
    return np.random.default_rng(seed).poisson(rates).astype("f")


def saved(save, *arrays, **named):
    out = io.BytesIO()
    save(out, *arrays, **named)
    return out.getvalue()


def npy(x):
    return saved(np.save, x)


def npz(**arrays):
    return saved(np.savez, **arrays)


def labelled(*args, **options):
    x, labels = frames(*args, **options)
    return npz(features=x, labels=labels)


def unlabelled(*args, **options):
    return npy(frames(*args, **options)[0])


def loaded(body):
    return dict(np.load(io.BytesIO(body)))


def csv(x, labels=None):
    titles = ["label"] * (labels is not None) + [f"f{j}" for j in range(x.shape[1])]
    rows = [[*([] if labels is None else [labels[i]]), *map(str, row)] for i, row in enumerate(x)]
    return "".join(",".join(row) + "\n" for row in [titles, *rows])


def names(run):
    """Each row's name in a run's reply."""
    label = {cluster["id"]: cluster["label"] for cluster in run["clusters"]}
    return np.array([label[c] for c in run["assignments"]])


def endless():
    """A body and parameters for a clustering that takes minutes."""
    body = npz(a=frames(4096, gap=0)[0], b=frames(4096, seed=1, gap=0)[0])
    return body, {"method": "paper", "k": 256, "rounds": 100}
