"""The flow: one task for each stage. Tasks pass each other artifact keys, never data or secrets."""

import logging
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from prefect import State, flow, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from tcpl.errors import Unavailable
from tcpl.settings import RunOptions, load_settings
from tcpl.stages import Keys, Stages
from tcpl.summary import edges_markdown, facts, summary_markdown
from tcpl_flows.names import slug

log = logging.getLogger("tcpl")
log.setLevel(logging.INFO)
RETRY_SECONDS: list[float] = [5, 20, 60]


class Job(NamedTuple):
    catalog: str
    options: RunOptions

    def stages(self) -> Stages:
        """Addresses and logins come from the environment of the machine that runs the task."""
        return Stages(load_settings(), self.catalog, self.options)


def _may_pass(task: Any, task_run: Any, state: State[Any]) -> bool:
    if isinstance(state.data, Unavailable):
        log.warning("%s Trying again.", state.data)
        return True
    return False


stage = partial(
    task,
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(RETRY_SECONDS),
    retry_delay_seconds=RETRY_SECONDS,
    retry_condition_fn=_may_pass,
)


@stage()
def check(job: Job) -> None:
    job.stages().check()


@stage()
def ingest(job: Job) -> str:
    return job.stages().ingest()


@stage()
def extract_concepts(job: Job, catalog: str) -> str:
    return job.stages().extract(catalog)


@stage()
def load_graph(job: Job, catalog: str, concepts: str) -> None:
    job.stages().load(catalog, concepts)


@stage()
def take_snapshot(job: Job, concepts: str) -> str:
    return job.stages().snapshot(concepts)


@stage()
def pretrain(job: Job, snapshot: str) -> str:
    return job.stages().pretrain(snapshot)


@stage()
def train(job: Job, snapshot: str, encoder: str) -> str:
    return job.stages().train(snapshot, encoder)


@stage()
def predict(job: Job, snapshot: str, encoder: str, model: str) -> str:
    return job.stages().predict(snapshot, encoder, model)


@stage()
def publish(job: Job, run_id: str, keys: Keys) -> str:
    return job.stages().publish(run_id, keys)


@stage()
def report(job: Job, run: str) -> dict[str, str]:
    stages = job.stages()
    manifest, metrics, edges = stages.record(run)
    create_markdown_artifact(summary_markdown(manifest, metrics), key=f"{slug(stages.name)}-summary")
    create_markdown_artifact(edges_markdown(edges), key=f"{slug(stages.name)}-top-edges")
    return facts(manifest, metrics) | {"Artifacts": stages.artifacts.store.uri(run)}


@flow(name="tcpl", persist_result=False)
def find_prerequisites(catalog: str, options: RunOptions = RunOptions()) -> dict[str, str]:  # noqa: B008
    """Read a catalog, train on it, and publish what must be learned before what.

    Args:
        catalog: A folder, or an s3:// prefix.
        options: How to extract, train and publish.
    """
    job = Job(catalog, options)
    run_id = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{str(flow_run.id)[-8:]}"
    with job.stages().exclusively():
        check(job)
        texts = ingest(job)
        concepts = extract_concepts(job, texts)
        load_graph(job, texts, concepts)
        snapshot = take_snapshot(job, concepts)
        encoder = pretrain(job, snapshot)
        model = train(job, snapshot, encoder)
        predictions = predict(job, snapshot, encoder, model)
        run = publish(job, run_id, Keys(texts, concepts, snapshot, encoder, model, predictions))
        return report(job, run)
