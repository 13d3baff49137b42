"""Many robots at once."""
import time

import numpy as np
import pytest
from support.daemon import BUILD
from support.robots import drive


@pytest.mark.timeout(3600)
def test_mixed_load(start, length):
    daemon = start("--memory", "512M", checked=False)
    seconds, memory = length(5, 600), []

    def watch_memory():
        for _ in range(10):
            time.sleep(seconds / 10)
            memory.append(daemon.memory() >> 20)

    robots = drive(daemon.api, length(40, 200), seconds, watch_memory)
    calls = [call for robot in robots for call in robot.latencies]
    refusals = sum(robot.refusals for robot in robots)
    print(f"{len(calls) / seconds:.0f} requests/s, {refusals} 503s, MiB: {memory}")
    for route in "recognize", "rows", "cluster", None:
        ms = np.percentile([1e3 * s for name, s in calls if route in (name, None)], [50, 95, 99])
        print(route or "all", "p50, p95, p99 in ms:", ms.round(1))
    assert BUILD.name != "build" or memory[-1] < memory[3] + 64
