"""Scores clustering on labelled sets: accuracy.py FOLDER [--seeds N] [PARAMETER=VALUE]...

FOLDER holds sets/NAME.npz and cases.json, a list of {"cues", "k", "sources", "target"}. Each set
there is {"set": NAME}, perhaps with "only": [LABEL, ...], or with "scramble": true for bad labels.
"""
import argparse
import json
from pathlib import Path

import numpy as np
from support.daemon import Daemon
from support.simulate import npz


def load(folder, choice, cues):
    with np.load(folder / "sets" / f"{choice['set']}.npz") as file:
        labels = file["labels"]
        rows = np.isin(labels, choice.get("only", labels))
        arrays = {name: file[name][rows] for name in [*cues, "labels"]}
    if choice.get("scramble"):
        np.random.default_rng(0).shuffle(arrays["labels"])
    return npz(**arrays)


def score(api, folder, case, seeds, extra):
    names = [f"s{i}" for i in range(len(case["sources"]))]
    for name, choice in zip(names, case["sources"]):
        api.put(f"/v1/sources/{name}", load(folder, choice, case["cues"]), replace=True)
    api.put("/v1/targets/t", load(folder, case["target"], case["cues"]), replace=True)
    query = {"target": "t", "source": names, "k": case["k"]} | extra
    runs = [api.post("/v1/cluster", seed=seed, **query) for seed in range(seeds)]
    return 100 * np.mean([[r["evaluation"][key] for key in ("accuracy", "ari")] for r in runs], 0)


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
            print(f"{name:50} {scores[-1][0]:5.1f} {scores[-1][1]:5.1f}", flush=True)
    print("{:50} {:5.1f} {:5.1f}".format("mean accuracy and ARI", *np.mean(scores, 0)))


if __name__ == "__main__":
    main()
