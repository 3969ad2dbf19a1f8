"""A finished run in a few lines, for the terminal and for Prefect's UI."""

import re
from typing import Any

from tcpl.graph.publish import Edge

TOP_EDGES = 50
MAX_SKIPPED = 100
_SUPERVISION = {
    "weak": "{weak_labels} weak labels read off the corpus, as no edge is curated",
    "mixed": "{curated_labels} curated edges and {weak_labels} weak labels",
    "curated": "{curated_labels} curated edges",
}


def facts(manifest: dict[str, Any], metrics: dict[str, Any]) -> dict[str, str]:
    return {
        "Catalog": manifest["catalog"],
        "Run": manifest["run"],
        "Read": "courses {courses}, resources {resources}, concepts {concepts}".format(**metrics),
        "Skipped": f"{len(manifest['skipped'])} files or rows",
        "Trained on": _SUPERVISION[metrics["supervision"]].format(**metrics),
        "Published": "{edges} edges ({direct_edges} direct): {added} new, {removed} withdrawn".format(**metrics),
    }


def summary_markdown(manifest: dict[str, Any], metrics: dict[str, Any]) -> str:
    parts = ["# Run summary", _table(["", ""], list(facts(manifest, metrics).items()))]
    if cycles := manifest["curated_cycles"]:
        parts += ["## Cycles among curated edges", _table(["Concepts"], [(", ".join(cycle),) for cycle in cycles])]
    if skipped := manifest["skipped"]:
        parts += ["## Skipped", _table(["What", "Why"], [(s["path"], s["reason"]) for s in skipped[:MAX_SKIPPED]])]
        if len(skipped) > MAX_SKIPPED:
            parts.append(f"The run's manifest.json lists all {len(skipped)}.")
    return "\n\n".join(parts)


def edges_markdown(edges: list[Edge]) -> str:
    rows = [(e.prerequisite, e.concept, f"{e.score:.2f}", e.evidence) for e in edges if e.direct][:TOP_EDGES]
    return f"# Top direct edges\n\n{_table(['Learn first', 'Then', 'Score', 'Evidence'], rows)}"


def _table(header: list[str], rows: list[Any]) -> str:
    lines = [header, ["---"] * len(header), *([_escape(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escape(text: str) -> str:
    """Markdown lets any ASCII punctuation be escaped, so escaping all of it leaves no markup and no link."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
