import re

from pydantic import BaseModel

from rig import EXAMPLE, ROOT, graph_of
from tcpl.graph.load import load_graph
from tcpl.graph.options import PublishOptions
from tcpl.graph.publish import Run, publish
from tcpl.graph.records import Prediction
from tcpl.settings import Settings


def test_each_query_in_the_manual_finds_something(database):
    graph = graph_of(EXAMPLE)
    cypher = database.statements("example")
    load_graph(cypher, graph)
    publish(
        database, Run("1", "example", "", {}), graph, [Prediction("samplemean", "standarderror", 1)], PublishOptions()
    )
    queries = re.findall(r"```cypher\n(.*?)```", (ROOT / "docs/graph.md").read_text(), re.DOTALL)
    assert queries
    assert [query for query in queries if not cypher(query)] == []


def test_every_setting_is_in_the_manual():
    manual = (ROOT / "docs/commands.md").read_text()
    for name, field in Settings.model_fields.items():
        is_group = isinstance(field.default, BaseModel)
        for setting in [f"{name}.{member}" for member in field.default.model_dump()] if is_group else [name]:
            assert f"`{setting}`" in manual
