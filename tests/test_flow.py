"""The real flow, through the command line, on real Neo4j, Prefect and S3 servers."""

import json
import os
import re
import shutil
import signal
import subprocess

import httpx
import psutil
import pytest
from playwright.sync_api import sync_playwright

from rig import TCPL, free_ports, query, tcpl, wait_until, write
from tcpl.artifacts import Artifacts
from tcpl.storage import open_store


def edges_of(catalog, **environment):
    ends = f"(a:Concept {{catalog: '{catalog}'}})-[r:PREREQUISITE_OF]->(b)"
    return {
        (row["a"], row["b"]): row["r"]
        for row in query(f"MATCH {ends} RETURN a.name AS a, b.name AS b, r", **environment)
    }


def test_from_s3_to_neo4j_over_three_nights(own_neo4j, bucket, example, tiny, tmp_path):
    write(example, {"statistics/5-broken.srt": b"\x00\x01"})
    source, files = open_store(f"{bucket}/in/uni"), open_store(str(example))
    for key in files.sizes():
        source.write(key, files.read(key))
    home = tmp_path / "home"
    settings = {"TCPL_HOME": home, "TCPL_ARTIFACTS": f"{bucket}/out"}
    settings |= {"TCPL_NEO4J_URI": own_neo4j.uri, "TCPL_NEO4J_PASSWORD": own_neo4j.password}

    first = tcpl("run", f"{bucket}/in/uni", **settings)
    assert "statistics/5-broken.srt" in first.stderr
    assert not (home / "neo4j").exists()
    edges = edges_of("uni")
    assert ("random variable", "expected value") in edges
    assert all(set(edge) == {"source", "score", "direct", "evidence", "run"} for edge in edges.values())
    assert query("MATCH (c:Concept {catalog: 'uni'}) WHERE (c)-[:PREREQUISITE_OF*]->(c) RETURN c") == []
    (run,) = (row["r"] for row in query("MATCH (r:Run {catalog: 'uni'}) RETURN r"))
    assert json.loads(run["metrics"])["supervision"] == "weak"
    assert run["model"].startswith(f"{bucket}/out/uni/model/")

    artifacts = Artifacts(f"{bucket}/out", "uni")
    manifest = json.loads(artifacts.read(f"runs/{run['id']}")["manifest.json"])
    stored = {name for key in manifest["artifacts"].values() for name in artifacts.read(key)}
    assert stored >= {
        "labels.parquet",
        "encoder.safetensors",
        "model.safetensors",
        "predictions.parquet",
        "metrics.json",
    }
    assert manifest["skipped"][0]["path"] == "statistics/5-broken.srt"

    # The second night learns from a rejection made in Cypher, and does not pre-train again.
    query("""MATCH (a {catalog: 'uni', name: 'random variable'}), (b {catalog: 'uni', name: 'expected value'})
          CREATE (a)-[:NOT_PREREQUISITE_OF]->(b)""")
    second = tcpl("run", f"{bucket}/in/uni", **settings)
    assert "Reusing encoder/" in second.stderr
    edges = edges_of("uni")
    assert edges
    assert ("random variable", "expected value") not in edges

    # On the third, a table is broken: one message, and the graph stands.
    source.write("concepts.csv", b"term\nheap\n")
    third = tcpl("run", f"{bucket}/in/uni", fails=True, **settings)
    assert third.stderr.splitlines()[1:] == [
        "error: Cannot read concepts.csv: it has no header row with 'name'. Correct it, or move it out of the catalog."
    ]
    assert edges_of("uni") == edges

    written = [(done.stdout + done.stderr).encode() for done in (first, second, third)]
    written += [artifacts.store.read(key) for key in artifacts.store.sizes()]
    written += [path.read_bytes() for path in (home / "prefect").glob("*") if path.is_file()]
    assert any(b"Top direct edges" in data for data in written)
    for secret in (own_neo4j.password, os.environ["AWS_SECRET_ACCESS_KEY"]):
        assert not any(secret.encode() in data for data in written)
    assert not (home / "prefect/server.json").exists()


class Up:
    """`tcpl up` in a home of its own."""

    def __init__(self, home, process, log, prefect_port):
        self.home, self.process, self.log = home, process, log
        wait_until(lambda: "Press Ctrl-C" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        self.password = (home / "prefect/password").read_text()
        self.api = httpx.Client(base_url=f"http://127.0.0.1:{prefect_port}/api", auth=("tcpl", self.password))

    def finished_run(self, scheduled):
        def look():
            runs = self.api.post("flow_runs/filter", json={}).json()
            return [r for r in runs if r["auto_scheduled"] == scheduled and r["end_time"]]

        run = wait_until(look, seconds=300)[0]
        assert run["state_type"] == "COMPLETED", self.log.read_text()
        return run


@pytest.fixture
def up(request, example, tiny, tmp_path):
    home, log = tmp_path / "home", tmp_path / "log"
    ports = dict(
        zip(["TCPL_NEO4J_PORT", "TCPL_BROWSER_PORT", "TCPL_PREFECT_PORT"], map(str, free_ports(3)), strict=True)
    )
    command = [*TCPL, "up", str(example), "--cron", request.param, "--timezone", "Asia/Kolkata"]
    with log.open("w") as out:
        process = subprocess.Popen(command, stdout=out, stderr=out, env=os.environ | ports | {"TCPL_HOME": str(home)})
    try:
        yield Up(home, process, log, ports["TCPL_PREFECT_PORT"])
    finally:
        process.terminate()
        process.wait(90)


@pytest.mark.parametrize("up", ["* * * * *"], indirect=True)
def test_the_schedule_fires_and_ctrl_c_stops_everything(up, example):
    run = up.finished_run(scheduled=True)
    assert edges_of(example.name, TCPL_HOME=up.home)
    (schedule,) = up.api.get(f"deployments/{run['deployment_id']}").json()["schedules"]
    assert schedule["schedule"]["timezone"] == "Asia/Kolkata"
    assert up.api.post("flow_runs/filter", json={}, auth=None).status_code == 401
    assert up.password not in up.log.read_text()
    children = psutil.Process(up.process.pid).children(recursive=True)
    assert len(children) >= 2
    up.process.send_signal(signal.SIGINT)
    up.process.wait(90)
    assert not [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
@pytest.mark.parametrize("up", ["0 0 29 2 *"], indirect=True)
def test_a_run_from_the_form_in_a_browser_publishes(up, example):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), lambda route: route.abort())
        page.goto(re.search(r"Start a run +(\S+)", up.log.read_text())[1])
        page.get_by_role("textbox").fill(f"tcpl:{up.password}")
        page.get_by_role("button", name="Login").click()
        page.get_by_role("spinbutton", name="Max Prerequisites").fill("1")
        page.get_by_role("button", name="Submit").click()
        run = up.finished_run(scheduled=False)
        artifacts = up.api.post("artifacts/filter", json={"flow_runs": {"id": {"any_": [run["id"]]}}}).json()
        assert {artifact["key"] for artifact in artifacts} == {
            f"{example.name}-{key}" for key in ("summary", "top-edges")
        }
        browser.close()
    concepts = [concept for _, concept in edges_of(example.name, TCPL_HOME=up.home)]
    assert len(concepts) == len(set(concepts)) > 5
