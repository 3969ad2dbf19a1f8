import os
import re
import shutil
import subprocess
import sys
import uuid

import boto3
import httpx
import pytest
from hypothesis import settings as hypothesis_settings

from rig import EXAMPLE, free_ports, wait_until
from tcpl.graph.database import connect
from tcpl.settings import load_settings

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Nothing of the developer's is read or reached, except the download cache."""
    folder = tmp_path_factory.mktemp("isolated")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("TCPL_", "PREFECT_", "AWS_")) and name not in ("TCPL_CACHE", "TCPL_MAVEN_REPOSITORY"):
                patch.delenv(name)
        patch.chdir(folder)
        for name, value in {
            "TCPL_HOME": folder / "home",
            "HF_HUB_OFFLINE": "1",
            "DO_NOT_TRACK": "1",
            "AWS_ACCESS_KEY_ID": "test-key",
            "AWS_SECRET_ACCESS_KEY": "test-secret-never-shown",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": folder / "none",
            "AWS_SHARED_CREDENTIALS_FILE": folder / "none",
        }.items():
            patch.setenv(name, str(value))
        yield


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A real two-layer BERT with random weights and, like a sentence-embedding checkpoint, no masked-LM head."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = {word for path in EXAMPLE.rglob("*.*") for word in re.findall("[a-z]+", path.read_text().lower())}
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(words)]
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer(vocab={word: number for number, word in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture
def tiny(tiny_encoder, monkeypatch):
    monkeypatch.setenv("TCPL_ENCODER", str(tiny_encoder))
    monkeypatch.setenv("TCPL_TRAIN__MAX_STEPS", "150")


@pytest.fixture
def example(tmp_path):
    """A copy of the example catalog, under a name that no other test uses."""
    return shutil.copytree(EXAMPLE, tmp_path / f"example-{uuid.uuid4().hex[:6]}")


@pytest.fixture(scope="session")
def own_neo4j(isolated):
    """tcpl's own Neo4j, held up for the whole session. Commands that the tests start find and share it."""
    from tcpl.services.neo4j_server import Neo4jServer

    server = Neo4jServer(load_settings())
    with server.held():
        server.wait()
        yield server


@pytest.fixture
def database(own_neo4j):
    with connect(load_settings()) as database:
        yield database


@pytest.fixture(scope="session")
def s3_endpoint(isolated, tmp_path_factory):
    """SeaweedFS where `weed` is on the PATH, and moto's server elsewhere."""
    folder = tmp_path_factory.mktemp("s3")
    port, *others = free_ports(8)
    if shutil.which("weed"):
        names = [
            "s3.port.grpc",
            *(f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")),
        ]
        command = ["weed", "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-s3.port={port}"]
        command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", "-volume.max=200"]
        command += [f"-{name}={other}" for name, other in zip(names, others, strict=True)]
    else:
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    endpoint = f"http://127.0.0.1:{port}"

    def answers():
        try:
            return httpx.get(endpoint, trust_env=False).status_code < 500
        except httpx.TransportError:
            return False

    with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as server:
        try:
            wait_until(answers)
            yield endpoint
        finally:
            server.kill()


@pytest.fixture
def bucket(s3_endpoint, monkeypatch):
    """The address of a new, empty bucket."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    name = f"test-{uuid.uuid4().hex[:8]}"
    boto3.Session().client("s3").create_bucket(Bucket=name)
    return f"s3://{name}"
