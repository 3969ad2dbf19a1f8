"""The nightly and ad-hoc deployments of one catalog."""

import asyncio
from collections.abc import Callable

from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from tcpl.ingest.reader import catalog_name
from tcpl.settings import Settings
from tcpl_flows.names import slug
from tcpl_flows.pipeline import find_prerequisites


def serve_catalog(settings: Settings, address: str, on_ready: Callable[[str], None]) -> None:
    """Run the deployments' flows, one at a time, until interrupted. `on_ready` is given the id of the ad-hoc one."""
    name = slug(catalog_name(address, settings.name))
    # The schedule stays active while tcpl is down, so a night that was missed runs at the next start.
    runner = Runner(pause_on_shutdown=False, limit=1, query_seconds=3)

    def deploy(suffix: str, description: str, cron: str | None = None) -> str:
        deployment = find_prerequisites.to_deployment(
            name=f"{name}-{suffix}",
            description=description,
            parameters={"catalog": address, "options": settings.run_options.model_dump()},
            schedules=[Cron(cron, timezone=settings.timezone, slug="nightly")] if cron else None,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        return str(runner.add_deployment(deployment))  # type: ignore[arg-type]

    deploy("nightly", "Runs on the schedule, with the settings that `tcpl up` was given.", settings.cron)
    on_ready(deploy("ad-hoc", "Choose Run, then Custom run, to change settings for one run."))
    asyncio.run(runner.start())
