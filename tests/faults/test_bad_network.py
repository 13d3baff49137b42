"""A robot on bad Wi-Fi."""
import contextlib
import random
import select
import socket
import socketserver
import threading

import numpy as np
import pytest
from support.simulate import labelled, loaded, npy


class BadLink(socketserver.BaseRequestHandler):
    """Drops a connection, cuts a request short, loses the reply, or behaves."""

    def handle(self):
        fate = self.server.dice.choice(["drop", "cut", "lose", "lose", "pass", "pass"])
        self.server.fates.append(fate)
        with contextlib.suppress(OSError), socket.create_connection(self.server.upstream) as far:
            while fate != "drop":
                ready = select.select([self.request, far], [], [])[0][0]
                data = ready.recv(1 << 16)
                if not data or (ready is far and fate == "lose"):
                    return
                (self.request if ready is far else far).sendall(
                    data[:-9] if fate == "cut" else data
                )
                if fate == "cut":
                    return


@pytest.fixture
def proxy(daemon):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), BadLink) as server:
        server.upstream, server.dice, server.fates = (
            ("127.0.0.1", daemon.port),
            random.Random(1),
            [],
        )
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def append(daemon, tmp_path):
    def send(number, *flags, width=8, **options):
        (tmp_path / "batch.npy").write_bytes(npy(np.full((2, width), number)))
        return daemon.lore("append", "targets/t", tmp_path / "batch.npy", *flags, **options)

    return send


def stored(api):
    return list(loaded(api.get("/v1/targets/t/rows"))["features"][::2, 0])


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("spooled", [False, True])
def test_each_batch_is_stored_once(daemon, api, proxy, append, tmp_path, length, spooled):
    count = length(15, 300)
    flags = ("--spool", tmp_path / "spool", "--patience", 1) if spooled else ("--patience", 300)
    for number in range(count):
        append(number, *flags, LORE_URL=proxy.url)
    daemon.lore("flush", "--spool", tmp_path / "spool")
    assert stored(api) == list(range(count)) and len(set(proxy.fates)) == 4


def test_spool_keeps_order_and_has_a_bound(daemon, api, append, tmp_path):
    spool = tmp_path / "spool"
    flags = ("--spool", spool, "--patience", 0.1)
    api.put("/v1/sources/s", labelled(width=8))
    api.put("/v1/models/m", source="s")
    daemon.stop()
    for number in range(11):
        assert "wait in" in append(number, *flags).stdout
    assert "is full" in append(99, *flags, "--spool-limit", "2K", code=1).stderr
    daemon.lore(
        "recognize", "m", tmp_path / "batch.npy", "--patience", 0.1, code=3, LORE_SPOOL=str(spool)
    )
    assert len(list(spool.iterdir())) == 11
    daemon.start()
    append(11, *flags)
    assert stored(api) == list(range(12)) and not list(spool.iterdir())


def test_refused_batch_is_set_aside_and_reported(daemon, api, append, tmp_path):
    flags = ("--spool", tmp_path / "spool", "--patience", 0.1)
    daemon.stop()
    for number, width in enumerate([8, 7, 8]):
        append(number, *flags, width=width)
    daemon.start()
    assert "flush the spool" in append(3, *flags, code=1).stderr
    assert "width 7" in daemon.lore("flush", *flags, code=1).stderr
    assert stored(api) == [0, 2] and [f.suffix for f in (tmp_path / "spool").iterdir()] == [
        ".refused"
    ]
