"""kill -9 at any moment, a full disk, and failed allocations."""
import concurrent.futures
import contextlib
import http.client
import random
import resource
import sqlite3
import subprocess
import time

import numpy as np
import pytest
from support.daemon import BUILD, until
from support.simulate import labelled, loaded, npz, unlabelled


def batch(number):
    """Some span several chunks and transactions."""
    rows = 4500 if number % 41 == 0 else 1 + number * 37 % 300
    return np.full((rows, 1024), number, "f")


class Writer:
    """Knows which batches its set holds, but for the one write that was cut off."""

    def __init__(self, api, name):
        self.api, self.path, self.random = api, f"/v1/targets/{name}", random.Random(name)
        self.sure, self.perhaps, self.jobs, self.acknowledged = [], [], [], 0

    def write(self):
        number, dice = self.random.randrange(1, 10**6), self.random.random()
        if dice < 0.15:
            self.jobs.append(self.api.start("POST", "/v1/cluster", unlabelled(400)))
        elif dice < 0.3 and self.sure:
            self.perhaps = []
            self.api.delete(self.path)
        elif dice < 0.55:
            self.perhaps = [number]
            self.api.put(self.path, npz(features=batch(number)), replace=True)
        else:
            self.perhaps = [*self.sure, number]
            self.api.post(self.path + "/rows", npz(features=batch(number)))
        self.sure = self.perhaps
        self.acknowledged += 1

    def work(self):
        with contextlib.suppress(OSError, http.client.HTTPException):
            while True:
                self.write()

    def verify(self):
        reply = self.api.call("GET", self.path + "/rows")
        found = loaded(reply.body)["features"] if reply.status != 404 else np.zeros((0, 1024))
        self.sure = self.perhaps = next(
            numbers
            for numbers in (self.sure, self.perhaps)
            if np.array_equal(found, np.vstack([found[:0], *map(batch, numbers)]))
        )
        while self.jobs:
            run = self.api.finish(self.jobs.pop())
            assert run["state"] == "done" or "died" in run["error"]["detail"]


def ask(daemon, sql):
    with contextlib.closing(
        sqlite3.connect(f"file:{daemon.folder}/lore.db?mode=ro", uri=True)
    ) as db:
        return db.execute(sql).fetchone()[0]


@pytest.mark.timeout(3600)
def test_kill_9(start, length):
    daemon = start(checked=False)
    writers, dice = [Writer(daemon.api, name) for name in "abc"], random.Random(0)
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        for _ in range(length(12, 1000)):
            working = [pool.submit(writer.work) for writer in writers]
            time.sleep(0.15 * dice.random())
            daemon.kill()
            [work.result() for work in working]
            daemon.start()
            [writer.verify() for writer in writers]
    print(sum(writer.acknowledged for writer in writers), "writes acknowledged")
    assert ask(daemon, "PRAGMA integrity_check") == "ok"
    for kind, key in ("runs", "id"), ("targets", "name"):
        while things := daemon.api.get(f"/v1/{kind}")[kind]:
            for thing in things:
                assert kind != "runs" or daemon.api.finish(thing["id"])
                daemon.api.delete(f"/v1/{kind}/{thing[key]}")
    for table in "holds", "streams", "extents", "chunks":
        until(lambda: ask(daemon, f"SELECT COUNT(*) FROM {table}") == 0)
    until(lambda: daemon.api.get("/v1/status")["database"]["bytes"] < 24 << 20)


def test_full_disk(daemon, api):
    def limit_files(size):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    api.put("/v1/sources/s", labelled())
    limit_files(1 << 16)
    big = npz(features=batch(41))
    for verb, path, body in [
        ("PUT", "/v1/targets/t", big),
        ("POST", "/v1/sources/s/rows", labelled()),
    ]:
        problem = api.refused(verb, path, body)
        assert (problem["status"], problem["code"]) == (507, "disk_full")
    assert len(loaded(api.get("/v1/sources/s/rows"))["labels"]) == 240
    assert api.post("/v1/risk", unlabelled())["sources"] and api.get("/v1/targets")["total"] == 0
    limit_files(resource.RLIM_INFINITY)
    assert api.put("/v1/targets/t", big)["rows"] == 4500
    assert ask(daemon, "PRAGMA integrity_check") == "ok"


def test_deleting_makes_room_on_a_disk_that_uploads_have_filled(start, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs the right to make a mount namespace")
    mount = f'mount -t tmpfs -o size=48m tmpfs {tmp_path} && exec "$@"'
    api = start(folder=tmp_path, launcher=("unshare", "-rm", "sh", "-c", mount, "-")).api
    body = unlabelled(15000)
    statuses = [api.call("PUT", f"/v1/targets/{i}", body).status for i in range(20)]
    assert statuses == sorted(statuses) and (statuses[4], statuses[-1]) == (201, 507)
    for i in range(statuses.count(201)):
        api.delete(f"/v1/targets/{i}")
    until(lambda: api.call("PUT", "/v1/targets/again", body).status == 201)


@pytest.mark.skipif(BUILD.name != "build", reason="a sanitizer has its own malloc")
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("subject", ["client", "job"])
def test_each_allocation_fails_in_turn(daemon, tmp_path, length, subject):
    command = [BUILD / "tests/programs/starve", subject, str(length(17, 1)), tmp_path]
    done = subprocess.run(command, env=daemon.client_env(), capture_output=True, text=True)
    print(done.stdout)
    assert done.returncode == 0 and int(done.stdout.split()[0]) > 50, done.stderr
