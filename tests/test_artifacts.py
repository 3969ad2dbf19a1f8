from concurrent.futures import ThreadPoolExecutor

import pytest
from markdown_it import MarkdownIt

from tcpl.artifacts import Artifacts
from tcpl.errors import TcplError
from tcpl.graph.publish import Edge
from tcpl.storage import open_store
from tcpl.summary import edges_markdown


@pytest.fixture(params=["folder", "s3"])
def address(request, tmp_path):
    return f"{request.getfixturevalue('bucket')}/prefix" if request.param == "s3" else str(tmp_path)


def test_output_is_made_again_only_for_new_inputs_or_damage(address):
    artifacts, made = Artifacts(address, "a/../../catalog"), []

    def produce(*inputs):
        return artifacts.produce("stage", inputs, lambda: made.append(inputs) or {"file": b"data"})

    key = produce("a", "bc")
    assert produce("a", "bc") == key != produce("ab", "c")
    assert len(made) == 2
    artifacts.store.write(f"{key}/file", b"dat")
    with pytest.raises(TcplError, match="damaged"):
        artifacts.read(key)
    assert artifacts.read(produce("a", "bc")) == {"file": b"data"}
    assert len(open_store(address).sizes()) == 4


def test_a_newer_format_is_refused(address):
    artifacts = Artifacts(address, "c")
    artifacts.store.write("key/index.json", b'{"format": 99}')
    with pytest.raises(TcplError, match="newer tcpl"):
        artifacts.read("key")


def test_a_listing_goes_past_one_page_and_stays_in_its_prefix(bucket):
    store = open_store(f"{bucket}/course")
    open_store(f"{bucket}/course-2").write("other", b"x")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: store.write(f"é {number}", b"ab"), range(1005)))
    assert store.sizes() == {f"é {number}": 2 for number in range(1005)}


def test_names_stay_text_in_markdown():
    name = "<b>a|b</b> ![x](http://y) `c` *d* &amp;"
    tokens = MarkdownIt("commonmark").enable("table").parse(edges_markdown([Edge(name, "e", 0.5, True, "f")]))
    cells = [token.children for token in tokens if token.type == "inline"][-4:]
    assert [(part.type, part.content) for part in cells[0]] == [("text", name)]
