"""Tokens, identities, quotas, logs and metrics."""
import re
import subprocess

from support.daemon import Api
from support.simulate import labelled


def test_replacing_a_token_orphans_nothing(api):
    old = api.enrol("rover")
    old.put("/v1/sources/s", labelled())
    [token] = api.get("/v1/tokens")["tokens"]
    api.delete(f"/v1/tokens/{token['id']}")
    assert old.refused("GET", "/v1/whoami")["status"] == 401
    assert api.enrol("rover").patch("/v1/sources/s", notes="mine")["notes"] == "mine"
    assert api.refused("POST", "/v1/tokens", name="rover", role="admin")["status"] == 409


def test_quota_counts_sets_and_models(start):
    api = start("--quota", "50K").api
    robot = api.enrol("rover")
    robot.put("/v1/sources/s", labelled())
    assert robot.refused("POST", "/v1/sources/s/rows", labelled())["code"] == "over_quota"
    assert robot.refused("PUT", "/v1/models/m", source="s")["code"] == "over_quota"
    assert (
        robot.finish(robot.start("PUT", "/v1/models/m", source="s"))["error"]["code"]
        == "over_quota"
    )
    assert api.get("/v1/sources/s")["rows"] == 240
    api.patch("/v1/identities/rover", quota="1M")
    assert robot.post("/v1/sources/s/rows", labelled())["rows"] == 480


def test_retiring_hands_over_or_removes(api):
    first, second = api.enrol("first"), api.enrol("second")
    first.put("/v1/sources/s", labelled())
    first.put("/v1/models/m", source="s")
    goods = api.get("/v1/identities/first")
    assert (goods["sources"], goods["models"], len(goods["runs"])) == (["s"], ["m"], 1)
    assert "still owns" in api.refused("DELETE", "/v1/identities/first")["detail"]
    api.delete("/v1/identities/first", heir="second")
    assert first.refused("GET", "/v1/sources")["status"] == 401
    assert second.get("/v1/models/m")["owner"] == "second"
    api.delete("/v1/identities/second", purge=True)
    assert [api.get(f"/v1/{kind}")["total"] for kind in ("sources", "models", "runs")] == [0, 0, 0]
    assert api.get("/v1/identities") == {"identities": []}


def test_log_has_a_line_for_each_request_and_no_secret(daemon, api):
    robot = api.enrol("rover")
    reply = robot.call("GET", "/v1/sources/a\nforged", token=robot.token)
    Api(api.port, "lore_mistyped").call("GET", "/v1/sources")
    daemon.stop()
    log = daemon.log.read_text()
    assert len(re.findall(rf"id={reply.headers['X-Request-Id']} status=400 .*", log)) == 1
    assert not re.search(f"{robot.token}|{api.token}|mistyped|^forged|postgresql://", log, re.M)
    assert not any(robot.token.encode() in file.read_bytes() for file in daemon.folder.glob("*"))


def test_metrics_pass_promtool(api):
    api.put("/v1/sources/s", labelled())
    text = api.get("/metrics")
    assert re.search(rb'lore_\w+{[^}]*route="/v1/sources/{name}"', text)
    subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
