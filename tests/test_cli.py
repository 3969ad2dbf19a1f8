import csv
import json
import socket

import pytest

from rig import query, srt, tcpl, write
from tcpl.errors import TcplError
from tcpl.settings import load_settings


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def refusal(*arguments, **environment):
    """The one error line of a command that must fail before it trains."""
    done = tcpl(*arguments, fails=True, **environment)
    (message,) = [line for line in done.stderr.splitlines() if not line.startswith(("Starting", "Downloading"))]
    assert message.startswith("error: ")
    assert not done.stdout
    return message


@pytest.fixture
def closed_port():
    """Bound, so that nothing else can take it, and not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_inspect(tmp_path):
    address = write(tmp_path / "uni", {"1 Intro.srt": srt("two words"), "2.srt": "junk"})
    resource = {"id": "1 Intro.srt", "course": "uni", "position": 1, "title": "1 Intro", "kind": "video", "words": 2}
    resource["uri"] = (tmp_path / "uni/1 Intro.srt").as_uri()
    shown = json.loads(tcpl("inspect", address, "--json").stdout)
    assert shown == {
        "resources": [resource],
        "skipped": [{"path": "2.srt", "reason": "it has no SRT, WebVTT or SBV cue"}],
    }
    assert json.loads(tcpl("inspect", address, "--json", "--text").stdout)["resources"][0]["text"] == "two words"
    assert "uni\t1\t1 Intro\tvideo\t2" in tcpl("inspect", address).stdout


def test_concepts_then_score_need_no_service(example, tiny, tmp_path):
    home, listed, scores = tmp_path / "home", example / "concepts.csv", tmp_path / "scores.csv"
    tcpl("concepts", example, "--out", listed, "--max-concepts", 12, TCPL_HOME=home)
    names = [row["name"] for row in rows(listed)]
    assert len(names) == 12
    listed.write_text(listed.read_text() + "=1+1,\n")
    tcpl("score", example, "--out", scores, "--recipe", "default", "--seed", 3, TCPL_HOME=home)
    names.append("'=1+1")
    assert sorted(tuple(row.values())[:2] for row in rows(scores)) == sorted(
        (a, b) for a in names for b in names if a != b
    )
    assert not home.exists()


def test_the_same_seed_gives_the_same_file_in_another_process(tiny, tmp_path):
    for number in (1, 2):
        tcpl("score", "--example", "--out", tmp_path / f"{number}.csv", PYTHONHASHSEED=number)
    assert rows(tmp_path / "1.csv") == rows(tmp_path / "2.csv")


def test_query_gives_plain_values_and_takes_parameters(own_neo4j):
    cypher = (
        "CREATE p = (a:Scratch {n: 1})-[:TO {w: 2}]->(:Scratch) RETURN a, p, date('2027-01-02') AS day, [null] AS l"
    )
    assert query(cypher) == [{"a": {"n": 1}, "p": [{"n": 1}, {"w": 2}, {}], "day": "2027-01-02", "l": [None]}]
    assert tcpl("query", "RETURN $x AS x", "--param", "x=it's [red]=\x1b").stdout == "x\nit's [red]=\ufffd\n"
    assert "Invalid input" in tcpl("query", "RETURN RETURN RETURN", fails=True).stderr


def test_a_missing_or_empty_catalog(tmp_path):
    assert "does not exist" in refusal("run", tmp_path / "missing")
    assert "holds no course files" in refusal("run", tmp_path)
    assert "holds no course files" in refusal("up", tmp_path)


def test_an_unreachable_neo4j_or_a_wrong_password(own_neo4j, closed_port):
    assert "Cannot reach Neo4j" in refusal("run", "--example", TCPL_NEO4J_URI=f"bolt://127.0.0.1:{closed_port}")
    assert "should look like" in refusal("run", "--example", TCPL_NEO4J_URI=f"http://127.0.0.1:{closed_port}")
    message = refusal("run", "--example", TCPL_NEO4J_URI=own_neo4j.uri, TCPL_NEO4J_PASSWORD="hunter22")
    assert "refused the login" in message
    assert "hunter22" not in message + refusal("query", "RETURN 1", TCPL_NEO4J_URI="bolt://neo4j:hunter22@127.0.0.1")


def test_an_unreachable_or_missing_bucket(bucket, closed_port):
    nowhere = f"http://127.0.0.1:{closed_port}"
    assert "Cannot reach s3://" in refusal("run", "--example", TCPL_ARTIFACTS=bucket, AWS_ENDPOINT_URL=nowhere)
    assert "NoSuchBucket" in refusal("run", "s3://no-such-bucket/course")
    assert "holds no course files" in refusal("run", f"{bucket}/empty")
    assert "hunter22" not in refusal("run", "s3://key:hunter22@bucket/course")


def test_a_busy_port(tiny, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        message = refusal("run", "--example", TCPL_HOME=tmp_path, TCPL_NEO4J_PORT=busy.getsockname()[1])
    assert "TCPL_NEO4J_PORT" in message


def test_a_missing_encoder(tmp_path):
    assert "TCPL_ENCODER" in refusal("run", "--example", TCPL_ENCODER=tmp_path / "missing")


def test_flags_outrank_variables_which_outrank_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"tcpl.toml": 'seed = 1\nname = "file"\n[train]\neta = 0.5\nmargin = 2'}))
    monkeypatch.setenv("TCPL_SEED", "2")
    monkeypatch.setenv("TCPL_TRAIN__MARGIN", "3")
    settings = load_settings(seed=4, name=None)
    assert (settings.seed, settings.name, settings.train.eta, settings.train.margin) == (4, "file", 0.5, 3)


@pytest.mark.parametrize("flags", [{"cron": "nightly"}, {"timezone": "Mars/Base"}, {"recipe": "x"}, {"sede": 1}])
def test_a_bad_setting_is_named(flags):
    with pytest.raises(TcplError, match=f"Bad setting {next(iter(flags))}"):
        load_settings(**flags)
