"""The stages of a run. Each reads and writes artifacts and returns a key, so any machine with the store can run it.

Imports are inside the stages: the checks must not wait for PyTorch to load.
"""

import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NamedTuple

from filelock import FileLock, Timeout

from tcpl.artifacts import FORMAT, Artifacts, digest, json_file
from tcpl.errors import TcplError
from tcpl.graph import schema
from tcpl.graph.database import connect
from tcpl.graph.load import claim_name, load_graph, load_labels
from tcpl.graph.publish import Edge, Run, publish
from tcpl.graph.records import Extraction, Graph, Prediction
from tcpl.graph.snapshot import read_snapshot
from tcpl.ingest.catalog import Catalog, Skipped, Table
from tcpl.ingest.layout import is_hidden
from tcpl.ingest.reader import catalog_name, list_catalog, read_catalog, warn_of
from tcpl.model.checkpoint import fingerprint, locate
from tcpl.records import Files, from_files, to_files
from tcpl.services.neo4j_server import Neo4jServer
from tcpl.settings import RunOptions, Settings
from tcpl.storage import full_address, open_store

if TYPE_CHECKING:
    from tcpl.model.encoder import Encoder

log = logging.getLogger(__name__)


class Keys(NamedTuple):
    """Where each stage of a run put its output."""

    catalog: str
    concepts: str
    snapshot: str
    encoder: str
    model: str
    predictions: str


@dataclass
class Scores:
    predictions: list[Prediction]


@dataclass
class Skips:
    skipped: list[Skipped]


@dataclass
class Published:
    edges: list[Edge]


class Stages:
    def __init__(self, settings: Settings, address: str, options: RunOptions) -> None:
        self.settings, self.options = settings, options
        self.address = full_address(address)
        self.name = catalog_name(address, options.name)
        self.artifacts = Artifacts(settings.artifact_address, self.name)

    def check(self, own_neo4j: bool = True) -> None:
        """Find bad input before any work is done. Without `own_neo4j`, no server is started just to be checked."""
        artifacts = f"{self.settings.artifact_address}/"
        if artifacts.startswith(f"{self.address}/") and not is_hidden(artifacts.removeprefix(self.address)):
            raise TcplError(f"The artifacts would be stored inside the catalog {self.address}. Set TCPL_ARTIFACTS.")
        list_catalog(open_store(self.address), self.address)
        self.artifacts.check_writable()
        if own_neo4j or self.settings.neo4j_uri:
            with connect(self.settings) as database:
                schema.check_format(database.statements(self.name))
        locate(self.options.encoder)

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Keep other runs under this TCPL_HOME off the catalog, and tcpl's own Neo4j up, from first stage to last."""
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.settings.home / "locks" / digest(self.name), timeout=0))
            except Timeout:
                raise TcplError(f"Another run on {self.name!r} is under way. Try again when it has ended.") from None
            if not self.settings.neo4j_uri:
                stack.enter_context(Neo4jServer(self.settings).held())
            yield

    def ingest(self) -> str:
        catalog = read_catalog(self.address, self.name)
        warn_of(catalog.skipped)
        log.info("Read %d resources in %d courses", len(catalog.resources), len(catalog.courses))
        return self.artifacts.keep("catalog", to_files(catalog))

    def extract(self, catalog_key: str) -> str:
        def make() -> Files:
            from tcpl.concepts.extraction import extract

            return to_files(extract(self._catalog(catalog_key), self.options.concepts))

        return self.artifacts.produce("concepts", [catalog_key, self.options.concepts.model_dump_json()], make)

    def load(self, catalog_key: str, concepts_key: str) -> None:
        from tcpl.graph.build import build_graph

        catalog, extraction = self._catalog(catalog_key), self._extraction(concepts_key)
        warn_of(extraction.skipped)
        graph = build_graph(catalog, extraction)
        with connect(self.settings) as database:
            cypher = database.statements(self.name)
            claim_name(cypher, self.name, self.address, catalog.texts, name_was_chosen=bool(self.options.name))
            load_graph(cypher, graph)
            if Table("prerequisites.csv") in catalog.tables:  # a table that has gone missing deletes nothing
                database.transaction(self.name, lambda cypher: load_labels(cypher, graph.labels, extraction.stranded))
        log.info("Loaded %d concepts and %d mentions into Neo4j", len(graph.concepts), len(graph.mentions))

    def snapshot(self, concepts_key: str) -> str:
        passages = self._extraction(concepts_key).passages
        with connect(self.settings) as database:
            graph = database.transaction(self.name, lambda cypher: read_snapshot(cypher, passages))
        return self.artifacts.keep("snapshot", to_files(graph))

    def pretrain(self, snapshot_key: str) -> str:
        options, snapshot = self.options, self.artifacts.read(snapshot_key)

        def make() -> Files:
            from safetensors.torch import save

            from tcpl.model.pretrain import pretrain

            encoder = self._encoder()
            metrics = pretrain(encoder, from_files(Graph, snapshot), options.pretrain, options.seed)
            return {"encoder.safetensors": save(encoder.changes()), "metrics.json": json_file(metrics)}

        # Labels are not among the inputs, so curating an edge does not repeat this stage.
        inputs: list[bytes | str] = [snapshot[f"{table}.parquet"] for table in ("resources", "concepts", "passages")]
        inputs += [
            fingerprint(locate(options.encoder)),
            options.model_dump_json(include={"pretrain", "seed", "encoder"}),
        ]
        return self.artifacts.produce("encoder", inputs, make)

    def train(self, snapshot_key: str, encoder_key: str) -> str:
        options = self.options

        def make() -> Files:
            from safetensors.torch import save

            from tcpl.model.train import train

            scorer, metrics = train(self._encoder(encoder_key), self._graph(snapshot_key), options.train, options.seed)
            return {"model.safetensors": save(scorer.weights()), "metrics.json": json_file(metrics)}

        inputs = [snapshot_key, encoder_key, options.model_dump_json(include={"train", "seed", "recipe"})]
        return self.artifacts.produce("model", inputs, make)

    def predict(self, snapshot_key: str, encoder_key: str, model_key: str) -> str:
        def make() -> Files:
            from safetensors.torch import load

            from tcpl.model.scorer import Scorer

            weights = load(self.artifacts.read(model_key)["model.safetensors"])
            scorer = Scorer(
                self._encoder(encoder_key), self._graph(snapshot_key), self.options.train.dimensions, weights
            )
            return to_files(Scores(scorer.predict()))

        return self.artifacts.produce("predictions", [model_key], make)

    def publish(self, run_id: str, keys: Keys) -> str:
        """Write the edges to Neo4j, then the run's record to the store."""
        graph = self._graph(keys.snapshot)
        predictions = from_files(Scores, self.artifacts.read(keys.predictions)).predictions
        pretraining, training = self._metrics(keys.encoder), self._metrics(keys.model)
        counts = {table: len(getattr(graph, table)) for table in ("courses", "resources", "concepts", "mentions")}
        metrics = counts | {"pretraining_tokens": pretraining["tokens"]} | training
        del metrics["history"]
        run = Run(run_id, self.name, self.artifacts.store.uri(keys.model), metrics)
        with connect(self.settings) as database:
            edges, change, cycles = publish(database, run, graph, predictions, self.options.publish)
        for cycle in cycles:
            log.warning("Curated edges form a cycle among: %s", ", ".join(cycle))
        metrics |= {"edges": len(edges), "direct_edges": sum(edge.direct for edge in edges), **change._asdict()}
        skipped = self._skipped(keys.catalog) + self._skipped(keys.concepts)
        manifest = {
            "format": FORMAT,
            "tcpl": version("tcpl"),
            "run": run_id,
            "catalog": self.name,
            "source": self.address,
            "published_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "options": self.options.model_dump(),
            "artifacts": keys._asdict(),
            "skipped": [entry._asdict() for entry in skipped],
            "curated_cycles": cycles,
        }
        key = f"runs/{run_id}"
        files = {"manifest.json": json_file(manifest), "metrics.json": json_file(metrics)}
        self.artifacts.write(key, files | to_files(Published(edges)))
        return key

    def record(self, run_key: str) -> tuple[dict[str, Any], dict[str, Any], list[Edge]]:
        """A finished run's manifest, metrics and edges."""
        files = self.artifacts.read(run_key)
        return json.loads(files["manifest.json"]), json.loads(files["metrics.json"]), from_files(Published, files).edges

    def _metrics(self, key: str) -> dict[str, Any]:
        return json.loads(self.artifacts.read(key, "metrics.json")["metrics.json"])

    def _skipped(self, key: str) -> list[Skipped]:
        return from_files(Skips, self.artifacts.read(key, "skipped.parquet")).skipped

    def _catalog(self, key: str) -> Catalog:
        return from_files(Catalog, self.artifacts.read(key))

    def _extraction(self, key: str) -> Extraction:
        return from_files(Extraction, self.artifacts.read(key))

    def _graph(self, key: str) -> Graph:
        return from_files(Graph, self.artifacts.read(key))

    def _encoder(self, key: str | None = None) -> "Encoder":
        from safetensors.torch import load

        from tcpl.model.device import pick_device
        from tcpl.model.encoder import Encoder

        changes = load(self.artifacts.read(key)["encoder.safetensors"]) if key else None
        return Encoder(locate(self.options.encoder), pick_device(self.settings.device), changes)
