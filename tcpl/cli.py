"""The `tcpl` command. Results go to standard output; progress, warnings and errors to standard error.

Each command imports what it needs, so that none waits for a library that it does not use.
"""

import json
import logging
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tcpl.errors import TcplError
from tcpl.settings import Settings, load_settings
from tcpl.spreadsheet import check_destination, write_csv
from tcpl.storage import full_address
from tcpl.terminal import print_facts, print_table, set_up_terminal

if TYPE_CHECKING:
    from tcpl.graph.records import Extraction
    from tcpl.ingest.catalog import Catalog

log = logging.getLogger(__name__)
app = typer.Typer(
    help="Find what must be learned before what in a course catalog.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
EXAMPLE = Path(__file__).with_name("example")

Address = Annotated[
    str | None, typer.Argument(metavar="CATALOG", help="A folder or an s3:// prefix.", show_default=False)
]
Example = Annotated[bool, typer.Option("--example", help="Use the example catalog that comes with tcpl.")]
Name = Annotated[str | None, typer.Option(help="The catalog's name in the graph; the folder's name by default.")]
Out = Annotated[Path, typer.Option(help="The CSV file to write.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int | None, typer.Option(help="The same seed and input give the same scores.")]
Recipe = Annotated[str | None, typer.Option(help="How to train: default.")]
MaxConcepts = Annotated[int | None, typer.Option(help="How many to extract; by default it follows the amount of text.")]


@app.command()
def run(
    catalog: Address = None,
    example: Example = False,
    name: Name = None,
    max_concepts: MaxConcepts = None,
    recipe: Recipe = None,
    seed: Seed = None,
) -> None:
    """Run the whole flow once, and publish the edges to Neo4j."""
    from tcpl.services.stack import running_stack
    from tcpl.stages import Stages

    address, settings = _address(catalog, example), _settings(max_concepts, name=name, recipe=recipe, seed=seed)
    Stages(settings, address, settings.run_options).check(own_neo4j=False)
    # A fault is told once, by `main`; Prefect's own account of it is in its UI.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with running_stack(settings):
        from tcpl_flows.once import run_once

        print_facts(run_once(address, settings.run_options))


@app.command()
def up(
    catalog: Address = None,
    example: Example = False,
    name: Name = None,
    cron: Annotated[str | None, typer.Option(help="When the nightly run starts; '0 2 * * *' by default.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The schedule's time zone; UTC by default.")] = None,
) -> None:
    """Keep Neo4j, the Prefect UI and the nightly schedule running, until Ctrl-C."""
    from tcpl.services.stack import running_stack, with_usual_ports
    from tcpl.stages import Stages

    address, settings = _address(catalog, example), _settings(name=name, cron=cron, timezone=timezone)
    Stages(settings, address, settings.run_options).check(own_neo4j=False)
    with running_stack(with_usual_ports(settings)) as stack:
        from tcpl_flows.deployments import serve_catalog

        def announce(ad_hoc: str) -> None:
            print_facts(stack.addresses(ad_hoc) | {"Nightly run": f"{settings.cron} ({settings.timezone})"})
            log.info("Up. Press Ctrl-C to stop.")

        serve_catalog(settings, address, announce)


@app.command()
def query(
    cypher: Annotated[str, typer.Argument(help="One Cypher statement.")],
    as_json: Json = False,
    param: Annotated[list[str] | None, typer.Option(metavar="NAME=TEXT", help="A value for $NAME.")] = None,
) -> None:
    """Run Cypher on the graph."""
    from tcpl.graph.database import connect
    from tcpl.graph.query import run_query

    if not cypher.strip() or not all("=" in pair for pair in param or []):
        raise TcplError("Give a Cypher statement, and each --param as NAME=TEXT.")
    with connect(_settings()) as database:
        answer = run_query(database, cypher, dict(pair.split("=", 1) for pair in param or []))
    if as_json:
        print(json.dumps(answer.rows))
    elif answer.columns:
        print_table(answer.columns, [list(row.values()) for row in answer.rows])
    for change, count in answer.changes.items():
        log.info("%s: %d", change.replace("_", " ").capitalize(), count)


@app.command()
def inspect(
    catalog: Address = None,
    example: Example = False,
    as_json: Json = False,
    text: Annotated[bool, typer.Option("--text", help="Include each resource's text.")] = False,
) -> None:
    """Show what would be read, in order, and what would be skipped."""
    from tcpl.ingest.reader import read_catalog

    read = read_catalog(_address(catalog, example), _settings().name)
    resources = [
        resource._asdict() | {"words": len(content.text.split())} | ({"text": content.text} if text else {})
        for resource, content in zip(read.resources, read.texts, strict=True)
    ]
    if as_json:
        print(json.dumps({"resources": resources, "skipped": [s._asdict() for s in read.skipped]}))
        return
    columns = ["course", "position", "title", "kind", "words", *["text"] * text]
    print_table(columns, [[resource[column] for column in columns] for resource in resources])
    if read.skipped:
        print_table(["skipped", "reason"], read.skipped)


@app.command()
def concepts(out: Out, catalog: Address = None, example: Example = False, max_concepts: MaxConcepts = None) -> None:
    """Write the catalog's concepts, best first, in the form of concepts.csv."""
    check_destination(out)
    _, extraction = _extract(_address(catalog, example), _settings(max_concepts))
    found = extraction.concepts[:max_concepts]
    if not found:
        raise TcplError("Found no concept. A term must come up at least twice, in English.")
    write_csv(out, ["name", "aliases"], [(concept.name, "|".join(concept.aliases)) for concept in found])
    log.info("Wrote %d concepts to %s", len(found), out)


@app.command()
def score(
    out: Out, catalog: Address = None, example: Example = False, recipe: Recipe = None, seed: Seed = None
) -> None:
    """Train, and write a score for each ordered pair of concepts. Needs no service."""
    check_destination(out)
    settings = _settings(recipe=recipe, seed=seed)
    read, extraction = _extract(_address(catalog, example), settings)

    from tcpl.graph.build import build_graph
    from tcpl.model.checkpoint import locate
    from tcpl.model.device import pick_device
    from tcpl.model.encoder import Encoder
    from tcpl.model.pretrain import pretrain
    from tcpl.model.train import train

    graph = build_graph(read, extraction)
    encoder = Encoder(locate(settings.encoder), pick_device(settings.device))
    pretrain(encoder, graph, settings.pretrain, settings.seed)
    predictions = train(encoder, graph, settings.train, settings.seed)[0].predict()
    names = {concept.id: concept.name for concept in graph.concepts}
    write_csv(out, ["prerequisite", "concept", "score"], ((names[p], names[c], f"{s:.8g}") for p, c, s in predictions))
    log.info("Wrote %d scores to %s", len(predictions), out)


def _address(catalog: str | None, example: bool) -> str:
    if bool(catalog) == example:
        raise TcplError("Give either a catalog (a folder or an s3:// prefix) or --example.")
    return full_address(catalog or str(EXAMPLE))


def _settings(max_concepts: int | None = None, **flags: Any) -> Settings:
    return load_settings(concepts=None if max_concepts is None else {"max_concepts": max_concepts}, **flags)


def _extract(address: str, settings: Settings) -> tuple["Catalog", "Extraction"]:
    from tcpl.ingest.reader import read_catalog, warn_of

    catalog = read_catalog(address, settings.name)
    warn_of(catalog.skipped)

    from tcpl.concepts.extraction import extract

    extraction = extract(catalog, settings.concepts)
    warn_of(extraction.skipped)
    return catalog, extraction


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    set_up_terminal()
    # Unwind on these as on Ctrl-C, so that the servers are stopped.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        app()
    except TcplError as error:
        log.error("%s", error)
        sys.exit(1)
