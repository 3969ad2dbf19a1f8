"""Faults in the middle of a real run."""

import os
import subprocess
from contextlib import contextmanager

import psutil

from rig import TCPL, free_ports, query, tcpl, wait_until
from tcpl.services.neo4j_server import Neo4jServer
from tcpl.settings import load_settings


@contextmanager
def running(catalog, log, **environment):
    with log.open("w") as out:
        process = subprocess.Popen([*TCPL, "run", catalog], stdout=out, stderr=out, env=os.environ | environment)

    def reaches(line):
        wait_until(lambda: line in log.read_text() or process.poll() is not None)
        assert line in log.read_text()

    try:
        yield process, reaches
    finally:
        process.terminate()
        process.wait(90)


def test_a_stage_is_retried_until_neo4j_is_back(example, tiny, tmp_path):
    server = Neo4jServer(load_settings(home=tmp_path / "database", neo4j_port=free_ports(1)[0]))
    login = {"TCPL_NEO4J_URI": f"bolt://127.0.0.1:{server.wanted_ports['neo4j_port']}"}
    login["TCPL_NEO4J_PASSWORD"] = server.password
    with server.held():
        server.wait()
        with running(example, tmp_path / "log", **login) as (run, reaches):
            reaches("Pre-trained")
            server.process().kill()
            reaches("Trying again")
            with server.held():
                assert run.wait(300) == 0
                assert query("MATCH (r:Run) RETURN r.catalog AS name", **login) == [{"name": example.name}]


def test_a_second_run_is_refused_and_sigterm_leaves_no_server(example, tiny, tmp_path):
    home = str(tmp_path / "home")
    with running(example, tmp_path / "log", TCPL_HOME=home) as (run, reaches):
        reaches("Read 12 resources")
        run = psutil.Process(run.pid)
        servers = run.children()
        run.suspend()
        try:
            assert "Another run" in tcpl("run", example, fails=True, TCPL_HOME=home).stderr
        finally:
            run.resume()
    assert len(servers) == 2
    assert not any(server.is_running() for server in servers)
    assert "Traceback" not in (tmp_path / "log").read_text()
