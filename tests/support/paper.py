"""The paper's Algorithms 1, 3 and 4 as docs/paper.md states them, on dense matrices and LAPACK."""
import numpy as np
import scipy.linalg
from scipy.cluster.vq import kmeans, vq


def gaussian(x):
    x = x - x.mean(0)
    lengths = (x * x).sum(1)
    distances = lengths[:, None] + lengths - 2 * x @ x.T
    return np.exp(-distances / np.median(distances))


def leading(matrix, k):
    return scipy.linalg.eigh(matrix, subset_by_index=[len(matrix) - k, len(matrix) - 1])[1]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def cells(rows, k):
    return vq(rows, kmeans(rows, k, iter=10, seed=0)[0])[0]


def scales(kernel):
    roots = kernel.sum(1) ** -0.5
    return np.outer(roots, roots)


def normalized_cut(kernel, k):
    return cells(unit(leading(kernel * scales(kernel), k)), k)


def add_chains(laplacian, first, labels, weight):
    for label in np.unique(labels):
        rows = first + np.flatnonzero(labels == label)
        for a, b in zip(rows, rows[1:]):
            laplacian[[a, b, a, b], [a, b, b, a]] += weight * np.array([1, 1, -1, -1])


def risk(kernel, sources, clusters=16):
    joint = normalized_cut(kernel, clusters)
    s, t = (
        np.bincount(part, minlength=clusters) / len(part) for part in np.split(joint, [sources])
    )
    s = 0.99 * s + 0.01 / clusters
    return 1 / (1 + np.exp(1.5 - (t[t > 0] * np.log(t[t > 0] / s[t > 0])).sum()))


def cluster(sources, labels, targets, k, beta=1, agreement=0.5, rounds=3, risk_clusters=16):
    """The target's clusters and each cue's risk. `sources` and `targets` have a matrix a cue."""
    n, matrices, risks = len(labels), [], []
    for source, target in zip(sources, targets):
        kernel = gaussian(np.vstack([source, target]).astype("d"))
        risks.append(risk(kernel, n, risk_clusters))
        chains = np.zeros_like(kernel)
        add_chains(chains, 0, labels, beta * (1 - risks[-1]))
        add_chains(chains, n, normalized_cut(kernel[n:, n:], k), beta * risks[-1])
        matrices.append(
            kernel * scales(kernel) - chains * (scales(kernel) if len(sources) == 1 else 1)
        )
    vectors = [None] * len(matrices)
    for step in range(1 if len(matrices) == 1 else 1 + rounds * len(matrices)):
        own = step % len(matrices)
        pull = sum(u @ u.T for i, u in enumerate(vectors) if i != own and u is not None)
        vectors[own] = leading(matrices[own] + agreement * pull, k)
    return cells(np.hstack([unit(u[n:]) for u in vectors]), k), risks
