"""What several test files need, other than fixtures."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tcpl.cli import EXAMPLE
from tcpl.concepts.extraction import extract
from tcpl.concepts.options import ConceptOptions
from tcpl.graph.build import build_graph
from tcpl.ingest.reader import read_catalog

__all__ = ["EXAMPLE"]
ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "data"
TCPL = [sys.executable, "-m", "tcpl"]
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the data in ../shared is absent")


def write(folder, files):
    """Make a catalog from {path: text or bytes}, and return its address."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return str(folder)


def srt(*lines):
    """One cue every ten seconds."""
    times = [f"00:{number // 6:02}:{number % 6}0,000" for number in range(len(lines) + 1)]
    return "".join(f"{n + 1}\n{times[n]} --> {times[n + 1]}\n{line}\n\n" for n, line in enumerate(lines))


def graph_of(address):
    catalog = read_catalog(str(address))
    return build_graph(catalog, extract(catalog, ConceptOptions()))


def tcpl(*arguments, fails=False, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run([*TCPL, *map(str, arguments)], capture_output=True, text=True, env=environment, timeout=600)
    assert (done.returncode != 0) == fails, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def query(cypher, **environment):
    return json.loads(tcpl("query", cypher, "--json", **environment).stdout)


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.3)
    return result
