"""Trains on one labelled .npz file and scores on another: recognition.py TRAIN.npz TEST.npz

For pictures, make both files with lore extract.
"""
import sys
from pathlib import Path

import numpy as np
from support.daemon import Daemon


def columns(reply, truth):
    frames = reply["frames"]
    found = [
        np.array([frame[key] for frame in frames]) for key in ("label", "confidence", "confident")
    ]
    return found[0] == truth, found[1], found[2]


def report(name, right, confidence, _):
    """The calibration error (ECE) is the gap between confidence and accuracy, over ten bins."""
    bins = np.minimum(confidence * 10, 9).astype(int)
    error = abs(np.bincount(bins, confidence - right)).sum() / len(right)
    surer = right[np.argsort(-confidence, kind="stable")[: len(right) // 2]]
    print(f"{name:24} {right.mean():.1%} right, surer half {surer.mean():.1%}, ECE {error:.3f}")


def main(train, test):
    truth = np.load(test)["labels"].astype(str)
    with Daemon(checked=False) as daemon:
        daemon.api.put("/v1/sources/s", train.read_bytes())
        cues = [cue["name"] for cue in daemon.api.put("/v1/models/m", source="s")["cues"]]

        def ask(names):
            return columns(
                daemon.api.post("/v1/models/m/recognize", test.read_bytes(), cue=names), truth
            )

        for cue in cues:
            report(cue, *ask(cue))
        steps = [ask(cues[: count + 1]) for count in range(len(cues))]
        report("all cues", *steps[-1])
        report(
            "all, filtered over time",
            *columns(daemon.lore_json("recognize", "m", test, "--steady"), truth),
        )
        right = np.select([step[2] for step in steps], [step[0] for step in steps], steps[-1][0])
        second = 1 - steps[0][2].mean()
        print(f"cues on demand: {right.mean():.1%} right, a second cue for {second:.1%}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
