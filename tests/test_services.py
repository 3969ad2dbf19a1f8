import hashlib
import stat
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import neo4j
import psutil
import pytest
from neo4j.exceptions import AuthError

from rig import write
from tcpl.errors import TcplError
from tcpl.services.jars import Jar, fetch
from tcpl.services.shared import SharedServer

JAR = Jar("org.example:thing:1.0:linux", hashlib.sha256(b"whole jar").hexdigest())


@pytest.fixture
def repository(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "repository")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_jar_is_kept_only_if_its_checksum_is_right(tmp_path, repository):
    cache, path = tmp_path / "cache", "org/example/thing/1.0/thing-1.0-linux.jar"
    with pytest.raises(TcplError, match="404"):
        fetch([JAR], cache, repository)
    write(tmp_path / "repository", {path: b"whole"})
    with pytest.raises(TcplError, match="wrong SHA-256"):
        fetch([JAR], cache, repository)
    assert not cache.exists()
    write(tmp_path / "repository", {path: b"whole jar"})
    write(cache, {path: b"damaged in the cache"})
    assert [jar.read_bytes() for jar in fetch([JAR], cache, repository)] == [b"whole jar"]


class Sleeper(SharedServer):
    title = "Sleeper"
    program = "import time; time.sleep(120)"

    def prepare(self):
        return [sys.executable, "-c", self.program], None

    def answers(self):
        return False


def test_the_last_user_stops_a_shared_server(tmp_path):
    starter, joiner = Sleeper(tmp_path, {"port": None}), Sleeper(tmp_path, {"port": None})
    first = starter.held()
    first.__enter__()
    process = starter.process()
    with joiner.held():
        first.__exit__(None, None, None)
        assert joiner.process() == process
        assert joiner.ports == starter.ports
    assert not process.is_running()


def test_a_server_left_by_a_killed_command_is_adopted_and_stopped(tmp_path, pytestconfig):
    script = (
        "import os, pathlib, sys; from test_services import Sleeper; "
        "held = Sleeper(pathlib.Path(sys.argv[1]), {}).held(); held.__enter__(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=pytestconfig.rootpath / "tests", check=True)
    server = Sleeper(tmp_path, {})
    orphan = server.process()
    with server.held():
        assert server.process() == orphan
    assert not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE


def test_a_server_that_dies_at_start_is_reported_with_its_log(tmp_path):
    server = Sleeper(tmp_path, {})
    server.program = "raise SystemExit(1)"
    with server.held(), pytest.raises(TcplError, match=r"did not start.*server\.log"):
        server.wait()


def test_neo4j_is_community_5_26_on_loopback_behind_its_own_password(own_neo4j, database):
    kernel = database.session.run("CALL dbms.components()").single()
    assert (kernel["versions"][0][:5], kernel["edition"]) == ("5.26.", "community")
    listening = [c.laddr.ip for c in own_neo4j.process().net_connections() if c.status == psutil.CONN_LISTEN]
    assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}
    assert stat.S_IMODE(own_neo4j.password_file.stat().st_mode) == 0o600
    with neo4j.GraphDatabase.driver(own_neo4j.uri, auth=("neo4j", "neo4j")) as driver, pytest.raises(AuthError):
        driver.verify_connectivity()
    assert "default-src 'self'" in httpx.get(own_neo4j.browser_url).headers["content-security-policy"]
