"""Simulated robots that use every kind of route, and remember what was acknowledged."""
import concurrent.futures
import http.client
import random
import time
import uuid

import numpy as np

from .simulate import labelled, loaded, npz, unlabelled

SOURCE, TARGET, FRAME = labelled(90, seed=1), unlabelled(90), unlabelled(1)


class Robot:
    """With `outages`, it retries when the server is gone. It always retries a 503."""

    def __init__(self, admin, name, outages=False):
        self.api, self.admin, self.name, self.outages = admin.enrol(name), admin, name, outages
        self.random = random.Random(name)
        self.batches, self.jobs, self.latencies, self.refusals = 0, [], [], 0
        self.run = self.send("POST", "/v1/cluster", TARGET, k=3, transfer="none")["id"]

    def send(self, verb, path, body=None, /, headers=None, by=None, **query):
        headers = {"Idempotency-Key": uuid.uuid4().hex} | (headers or {})
        for _ in range(2000):
            start = time.perf_counter()
            try:
                reply = (by or self.api).call(verb, path, body, headers=headers, **query)
            except (OSError, http.client.HTTPException):
                if not self.outages:
                    raise
            else:
                if reply.status < 300:
                    self.latencies.append((path.rsplit("/")[-1], time.perf_counter() - start))
                    return reply.value
                passing = reply.status == 503 and reply.headers["Retry-After"]
                assert passing or (self.outages and reply.status == 502), reply.value
            self.refusals += 1
            time.sleep(0.1 + 0.2 * self.random.random())
        raise AssertionError("the server never came back")

    def append(self):
        self.send(
            "POST", f"/v1/targets/{self.name}/rows", npz(features=np.full((3, 8), self.batches))
        )
        self.batches += 1

    def live(self):
        self.send("POST", "/v1/models/shared/recognize", FRAME)
        self.send("POST", f"/v1/runs/{self.run}/assign", FRAME)

    def queue(self):
        prefer = {"Prefer": "respond-async"}
        self.jobs.append(
            self.send("POST", "/v1/cluster", TARGET, headers=prefer, source="shared")["id"]
        )

    def learn(self):
        own = f"/v1/sources/{self.name}"
        self.send("POST", "/v1/risk", TARGET)
        run = self.send("POST", "/v1/cluster", TARGET, save=f"{self.name}-seen", source="shared")[
            "id"
        ]
        self.send("POST", f"/v1/runs/{run}/publish", name=self.name)
        self.send("PUT", own, SOURCE, replace=True)
        self.send("PATCH", own, {"rename": {"kitchen": "galley"}})
        self.send("PUT", f"/v1/models/{self.name}", source=self.name)
        self.send("PATCH", f"/v1/runs/{run}", pinned=True)
        for path in f"/v1/runs/{run}/map", f"{own}/map", f"{own}/rows", f"{own}/thumbnails":
            self.send("GET", path)
        for path in own, f"/v1/models/{self.name}", f"/v1/runs/{run}":
            self.send("DELETE", path)

    def browse(self):
        kinds = "sources targets runs models codebooks status whoami tokens identities".split()
        paths = ["/metrics", "/", "/v1/models/shared", *(f"/v1/{kind}" for kind in kinds)]
        self.send("GET", self.random.choice(paths), by=self.admin)

    def work_until(self, end):
        chores = {self.live: 10, self.append: 6, self.browse: 2, self.queue: 1, self.learn: 1}
        while time.monotonic() < end:
            self.random.choices(list(chores), chores.values())[0]()

    def verify(self):
        """Each batch is there once and in order, and each job has ended well."""
        if self.batches:
            rows = loaded(self.send("GET", f"/v1/targets/{self.name}/rows"))["features"]
            assert list(rows[:, 0]) == list(np.repeat(np.arange(self.batches), 3))
        for job in self.jobs:
            assert self.api.finish(job)["state"] == "done"


def drive(admin, count, seconds, meanwhile, outages=False):
    """Runs so many robots for so long, calls `meanwhile`, and verifies them."""
    admin.put("/v1/sources/shared", SOURCE)
    admin.put("/v1/models/shared", source="shared")
    robots = [Robot(admin, f"robot{i}", outages) for i in range(count)]
    end = time.monotonic() + seconds
    with concurrent.futures.ThreadPoolExecutor(count) as pool:
        working = [pool.submit(robot.work_until, end) for robot in robots]
        meanwhile()
        for robot in working:
            robot.result()
    for robot in robots:
        robot.verify()
    return robots
