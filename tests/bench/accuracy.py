"""Scores clustering on labelled sets: accuracy.py FOLDER [--seeds N] [PARAMETER=VALUE]...

FOLDER holds sets/NAME.npz and cases.json, a list of {"cues", "k", "sources", "target"}. Each set
there is {"set": NAME}, perhaps with "only": [LABEL, ...], or with "scramble": true for bad labels.
"""
import argparse
import json
from pathlib import Path

import numpy as np
from support.daemon import Daemon
from support.simulate import names, npz


def load(folder, choice, cues):
    with np.load(folder / "sets" / f"{choice['set']}.npz") as file:
        labels = file["labels"]
        rows = np.isin(labels, choice.get("only", labels))
        arrays = {name: file[name][rows] for name in [*cues, "labels"]}
    if choice.get("scramble"):
        np.random.default_rng(0).shuffle(arrays["labels"])
    return arrays


def score(api, folder, case, seeds, extra):
    """Accuracy, ARI, and the share of rows with the right name: none, if no source knows it."""
    known = []
    for i, choice in enumerate(case["sources"]):
        source = load(folder, choice, case["cues"])
        known += [] if choice.get("scramble") else list(source["labels"])
        api.put(f"/v1/sources/s{i}", npz(**source), replace=True)
    target = load(folder, case["target"], case["cues"])
    api.put("/v1/targets/t", npz(**target), replace=True)
    truth = np.where(np.isin(target["labels"], known), target["labels"], None)
    query = {"source": [f"s{i}" for i in range(len(case["sources"]))], "k": case["k"]} | extra
    runs = [api.post("/v1/cluster", target="t", seed=seed, **query) for seed in range(seeds)]
    return 100 * np.mean(
        [[r["accuracy"], r["evaluation"]["ari"], (names(r) == truth).mean()] for r in runs], 0
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parameters", nargs="*")
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_intermixed_args()
    extra = dict(parameter.split("=", 1) for parameter in args.parameters)
    scores = []
    with Daemon(checked=False) as daemon:
        for case in json.loads((args.folder / "cases.json").read_text()):
            scores.append(score(daemon.api, args.folder, case, args.seeds, extra))
            name = f"{case['sources'][0]['set']} > {case['target']['set']} {'+'.join(case['cues'])}"
            print(f"{name:50}", scores[-1].round(1), flush=True)
    print(f"{'mean accuracy, ARI and named':50}", np.mean(scores, 0).round(1))


if __name__ == "__main__":
    main()
