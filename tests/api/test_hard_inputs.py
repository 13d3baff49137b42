"""Kinds of input that break spectral clustering and transport solvers."""
import numpy as np
import pytest
from support.simulate import frames, histograms, labelled, npy, npz, unlabelled

pytestmark = pytest.mark.parametrize("method", ["adaptive", "paper"])


def clusters(api, x, **query):
    return np.array(api.post("/v1/cluster", npy(x), **query)["assignments"])


def refines(fine, coarse):
    return len(set(zip(fine, coarse))) == len(set(fine))


@pytest.mark.parametrize("pieces, k", [(6, 3), (2, 4), (5, 5)])
def test_graph_in_pieces(api, method, pieces, k):
    x, labels = frames(300, range(pieces), gap=1000)
    found = clusters(api, x, k=k, method=method)
    assert len(set(found)) == k
    assert refines(labels, found) if pieces >= k else refines(found, labels)
    assert (clusters(api, x, k=k, method=method) == found).all()


@pytest.mark.parametrize("stay", [1, 40])
def test_parked_robot(api, method, stay):
    x, labels = frames(stay=stay)
    rows = np.r_[np.arange(100), np.full(500, 100), np.arange(100, 240)]
    found = clusters(api, x[rows], k=3, method=method)
    assert refines(found, labels[rows]) and len(set(found[100:601])) == 1


def test_too_few_distinct_rows(api, method):
    body = npy(np.tile(frames(9)[0], (20, 1)))
    assert (
        "only 9 distinct" in api.refused("POST", "/v1/cluster", body, k=10, method=method)["detail"]
    )


@pytest.mark.parametrize("counted", [False, True])
def test_unit_constant_column_and_covered_lens(api, method, counted):
    def body(seed, unit, **labels):
        x, y = frames(seed=seed)
        x = np.c_[histograms(x, counts=60) if counted else x, np.full(240, 7)]
        x[5, :-1] = 0
        return npz(features=(x * unit).astype("f"), **({"labels": y} if seed else {}))

    runs = []
    for unit in 1, 1e-20, 1e20:
        api.put("/v1/sources/s", body(1, unit), replace=True)
        runs.append(api.post("/v1/cluster", body(0, unit), k=3, method=method))
    for run in runs[1:]:
        assert run["assignments"] == runs[0]["assignments"]
        assert run["sources"][0]["risk"] == pytest.approx(runs[0]["sources"][0]["risk"], abs=0.02)


@pytest.mark.parametrize("width", [1, 48])
def test_tiny_targets(api, method, width):
    api.put("/v1/sources/s", labelled(seed=1, width=width))
    for rows in 1, 2, 3, 5, 11:
        x = frames(rows, width=width)[0]
        for k in {1, rows, (rows + 1) // 2}:
            assert len(set(clusters(api, x, k=k, method=method))) == k
        assert len(clusters(api, x, method=method, ordered=True)) == rows
        assert "only" in api.refused("POST", "/v1/cluster", npy(x), k=rows + 1)["detail"]
    assert set(clusters(api, np.zeros((30, width)), method=method)) == {0}


@pytest.mark.parametrize("measure", ["kl", "emd"])
def test_sources_that_teach_little(api, method, measure):
    x, labels = frames(seed=1)
    api.put("/v1/sources/one class", npz(features=x, labels=["hall"] * 240))
    api.put("/v1/sources/all classes", npz(features=x, labels=np.arange(240)))
    api.put("/v1/sources/one row", npz(features=x[:1], labels=["hall"]))
    api.put("/v1/sources/rare class", npz(features=x, labels=["rare", *labels[1:]]))
    weights = {
        s["name"]: s["weight"]
        for s in api.post("/v1/risk", unlabelled(), measure=measure)["sources"]
    }
    assert weights.pop("rare class") > 0.5 and max(weights.values()) < 0.1
    for source in weights:
        run = api.post(
            "/v1/cluster", labelled(), k=3, method=method, measure=measure, source=source
        )
        assert run["evaluation"]["accuracy"] > 0.9


@pytest.mark.parametrize("measure", ["kl", "emd"])
def test_risk_at_other_sizes(api, method, measure):
    api.put("/v1/sources/s", labelled(960, seed=1))

    def verdict(rows):
        reply = api.post("/v1/risk", unlabelled(rows, (0, 1)), method=method, measure=measure)
        return reply["sources"][0]["cues"]["features"]

    assert 0 < verdict(5)["divergence"] < 100
    assert verdict(1500)["risk"] == pytest.approx(verdict(150)["risk"], abs=0.1)


def test_dense_kernel_stays_within_the_budget(start, method):
    api = start("--memory", "300M").api
    body = labelled(32768, width=16, gap=2)
    assert api.post("/v1/cluster", body, k=3, method=method, landmarks=1024)["accuracy"] > 0.99
    if method == "paper":
        problem = api.refused("POST", "/v1/cluster", body, k=3, method=method, landmarks=32768)
        assert problem["status"] == 413 and "memory budget" in problem["detail"]
