"""Loading, reading back and publishing, on a real Neo4j."""

import uuid
from dataclasses import replace

import neo4j
import pytest

from rig import EXAMPLE, graph_of
from tcpl.errors import TcplError
from tcpl.graph import mirror, schema
from tcpl.graph import publish as publishing
from tcpl.graph.load import claim_name, load_graph, load_labels
from tcpl.graph.options import PublishOptions
from tcpl.graph.publish import Run, publish
from tcpl.graph.records import Concept, Label, Prediction
from tcpl.graph.snapshot import read_labels, read_snapshot
from tcpl.ingest.catalog import Text

GRAPH = graph_of(EXAMPLE)


class Loaded:
    def __init__(self, database):
        self.database, self.name = database, uuid.uuid4().hex
        self.cypher = database.statements(self.name)
        self.claim("/first/place", "some text")
        load_graph(self.cypher, GRAPH)

    def claim(self, address, text, chosen=False):
        claim_name(self.cypher, self.name, address, [Text("1.srt", text, [], [])], chosen)

    def publish(self, *pairs, graph=GRAPH):
        predictions = [Prediction(*pair.split(">"), 0.9 - rank / 100) for rank, pair in enumerate(pairs)]
        return publish(
            self.database, Run(uuid.uuid4().hex, self.name, "model", {}), graph, predictions, PublishOptions()
        )

    def curate(self, pair, kind="PREREQUISITE_OF"):
        a, b = pair.split(">")
        ends = "(a:Concept {catalog: $catalog, id: $a}), (b:Concept {catalog: $catalog, id: $b})"
        self.cypher(f"MATCH {ends} CREATE (a)-[:{kind} {{note: 'mine'}}]->(b)", a=a, b=b)

    def edges(self, value="r.source"):
        return sorted(map(tuple, self.cypher(f"MATCH {schema.KNOWN.pattern} RETURN a.id + '>' + b.id, {value}")))

    def ids(self, label):
        return {row[0] for row in self.cypher(f"MATCH (n:{label} {{catalog: $catalog}}) RETURN n.id")}


@pytest.fixture
def loaded(database, monkeypatch):
    monkeypatch.setattr(mirror, "BATCH", 20)
    return Loaded(database)


def without(*concepts):
    return replace(
        GRAPH,
        concepts=[c for c in GRAPH.concepts if c.id not in concepts],
        mentions=[m for m in GRAPH.mentions if m.concept not in concepts],
    )


def test_a_snapshot_equals_what_was_loaded_whatever_the_names(loaded):
    odd = Concept("x'}) DETACH DELETE n //", '`$catalog` "<script>\n', ["=1+1"])
    labels = [Label(odd.id, "event", True), Label("variance", "event", False)]
    graph = replace(GRAPH, concepts=[*GRAPH.concepts, odd], labels=labels).canonical()
    load_graph(loaded.cypher, graph)
    load_labels(loaded.cypher, labels, [])
    assert read_snapshot(loaded.cypher, graph.passages) == graph


def test_loading_the_same_graph_again_sends_no_rows(loaded):
    sent = []
    load_graph(lambda query, **values: sent.append(values) or loaded.cypher(query, **values), GRAPH)
    assert sent
    assert not any("rows" in values for values in sent)


def test_ids_are_unique_within_a_catalog(loaded):
    with pytest.raises(neo4j.exceptions.ConstraintError):
        loaded.cypher("CREATE (:Concept {catalog: $catalog, id: 'event'})")


def test_a_removed_course_leaves_nothing_behind_and_other_catalogs_alone(loaded, database):
    other = Loaded(database)
    other.publish("samplemean>standarderror")
    smaller = graph_of(EXAMPLE / "probability")
    load_graph(loaded.cypher, smaller)
    loaded.publish(graph=smaller)
    assert read_snapshot(loaded.cypher, smaller.passages) == smaller
    assert loaded.ids("Resource") == {resource.id for resource in smaller.resources}
    assert loaded.ids("Concept") == {concept.id for concept in smaller.concepts}
    assert read_snapshot(other.cypher, GRAPH.passages) == GRAPH
    assert other.edges() == [("samplemean>standarderror", "predicted")]


def test_publishing_replaces_predictions_and_marks_direct_edges(loaded):
    loaded.publish("variance>event", "outcome>event")
    result = loaded.publish("outcome>event", "event>probability", "outcome>probability")
    assert result.change == (2, 1)
    assert loaded.edges("r.direct") == [
        ("event>probability", True),
        ("outcome>event", True),
        ("outcome>probability", False),
    ]
    assert read_labels(loaded.cypher) == []


def test_evidence_says_where_each_concept_is_taught(loaded):
    evidence = loaded.publish("randomvariable>variance").edges[0].evidence
    assert "random variable is taught in “4 random variables” from 0:09" in evidence
    assert "“5 expected value and variance” from 0:35, which mentions random variable 6 times" in evidence


def test_curation_in_cypher_outranks_predictions_and_lasts(loaded):
    loaded.publish("outcome>event", "event>variance")
    loaded.cypher(f"MATCH {schema.KNOWN.pattern} WHERE a.id = 'outcome' SET r.source = 'curated'")
    loaded.curate("event>variance", "NOT_PREREQUISITE_OF")
    loaded.curate("event>probability")
    load_labels(loaded.cypher, [Label("event", "probability", True)], [])
    load_labels(loaded.cypher, [], [])
    loaded.publish("outcome>event", "event>variance", "probability>outcome")
    assert loaded.edges("[r.source, r.note]") == [
        ("event>probability", [None, "mine"]),
        ("outcome>event", ["curated", None]),
    ]
    assert len(read_labels(loaded.cypher)) == 3


def test_curated_cycles_are_kept_and_reported(loaded):
    loaded.curate("outcome>event")
    loaded.curate("event>outcome")
    assert loaded.publish().curated_cycles == [["event", "outcome"]]
    assert len(loaded.edges()) == 2


def test_a_dropped_concept_stays_until_publish_and_after_if_the_user_has_linked_it(loaded):
    loaded.publish("outcome>variance")
    loaded.curate("event>probability")
    loaded.cypher("MATCH (c:Concept {catalog: $catalog, id: 'population'}) CREATE (:Student)-[:KNOWS]->(c)")
    loaded.cypher("CREATE (:Concept {catalog: $catalog, name: 'my own'})")
    load_graph(loaded.cypher, without("outcome", "event", "population"))
    assert ("outcome>variance", "predicted") in loaded.edges()
    in_snapshot = {concept.id for concept in read_snapshot(loaded.cypher, []).concepts}
    assert in_snapshot & {"outcome", "event", "population"} == {"event"}
    loaded.publish()
    assert loaded.ids("Concept") & {"outcome", "event", "population"} == {"event", "population"}
    assert loaded.cypher("MATCH (c:Concept {catalog: $catalog, name: 'my own'}) RETURN c")


def test_edges_from_the_table_follow_it_unless_a_row_lost_its_concept(loaded):
    rows = [Label("outcome", "event", True), Label("event", "probability", True), Label("event", "variance", True)]
    load_labels(loaded.cypher, rows, [])
    flipped = rows[0]._replace(holds=False)
    load_labels(loaded.cypher, [flipped], stranded=[rows[1]])
    assert set(read_labels(loaded.cypher)) == {flipped, rows[1]}


def test_a_fault_while_publishing_leaves_the_old_edges(loaded, monkeypatch):
    loaded.publish("outcome>event")
    monkeypatch.setattr(publishing, "remove_dropped", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        loaded.publish("event>probability")
    assert loaded.edges() == [("outcome>event", "predicted")]
    assert len(loaded.ids("Run")) == 1


def test_another_folder_of_the_same_name_is_refused_but_a_move_is_not(loaded):
    loaded.claim("/moved", "some text")
    with pytest.raises(TcplError, match="--name"):
        loaded.claim("/elsewhere", "other text")
    loaded.claim("/elsewhere", "other text", chosen=True)


def test_a_newer_format_is_refused(loaded):
    loaded.cypher("MATCH (c:Catalog {catalog: $catalog}) SET c.format = c.format + 1")
    with pytest.raises(TcplError, match="newer tcpl"):
        schema.check_format(loaded.cypher)
