"""One run of the flow, from a process that will stop the Prefect server straight after."""

from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

from tcpl.settings import RunOptions
from tcpl_flows.pipeline import find_prerequisites


def run_once(catalog: str, options: RunOptions) -> dict[str, str]:
    try:
        return find_prerequisites(catalog, options)
    finally:
        # Logs and task states are sent in the background, and would otherwise find the server gone.
        APILogWorker.drain_all(timeout=10)
        EventsWorker.drain_all(timeout=10)
