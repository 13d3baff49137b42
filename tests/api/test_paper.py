"""method=paper, whole, against the naive dense version."""
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from support import paper
from support.simulate import frames, npz


def agreement(a, b):
    counts = np.histogram2d(a, b, bins=[max(a) + 1, max(b) + 1])[0]
    return counts[linear_sum_assignment(counts, maximize=True)].sum() / len(a)


@pytest.mark.parametrize("cues, beta", [(1, 1), (1, 20), (2, 1), (3, 0.2)])
def test_same_partition_and_risk(api, cues, beta):
    x, labels = frames(180, seed=1, width=60, gap=0.7)
    sources, targets = np.split(x, cues, 1), np.split(
        frames(200, (0, 0, 1, 2), width=60, gap=0.7)[0], cues, 1
    )
    api.put("/v1/sources/s", npz(labels=labels, **dict(zip("abc", sources))))
    body = npz(**dict(zip("abc", targets)))
    run = api.post("/v1/cluster", body, method="paper", k=3, beta=beta, risk_clusters=3)
    clusters, risks = paper.cluster(sources, labels, targets, 3, beta, risk_clusters=3)
    assert agreement(run["assignments"], clusters) >= 0.98
    assert [cue["risk"] for cue in run["sources"][0]["cues"].values()] == pytest.approx(
        risks, abs=0.005
    )
