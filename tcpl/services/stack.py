"""The services that a flow needs, and the environment in which Prefect finds them."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import httpx

from tcpl.errors import Unavailable
from tcpl.services.neo4j_server import Neo4jServer
from tcpl.services.prefect_server import PrefectServer
from tcpl.services.shared import SharedServer
from tcpl.settings import Settings, config_file

USUAL_PORTS = {"neo4j_port": 7687, "browser_port": 7474, "prefect_port": 4200}


class Stack(NamedTuple):
    """None stands for a server of the user's."""

    neo4j: Neo4jServer | None
    prefect: PrefectServer | None

    def addresses(self, deployment: str) -> dict[str, str]:
        """Where to go and how to log in. Passwords show only on a terminal: anywhere else may be a log."""

        def password(server: SharedServer) -> str:
            return server.password if sys.stdout.isatty() else f"<the text in {server.password_file}>"

        facts = {}
        if self.prefect:
            facts["Prefect UI"] = self.prefect.url
            facts["Start a run"] = f"{self.prefect.url}/v2/deployments/deployment/{deployment}/run"
            facts["Prefect login"] = f"tcpl:{password(self.prefect)}"
        if self.neo4j:
            facts["Neo4j Browser"] = self.neo4j.browser_url
            facts["Neo4j"] = self.neo4j.uri
            facts["Neo4j login"] = f"user neo4j, password {password(self.neo4j)}"
        return facts


def with_usual_ports(settings: Settings) -> Settings:
    """For a stack that stays up, whose addresses people keep. A passing command takes whatever ports are free."""
    return settings.model_copy(update={name: getattr(settings, name) or port for name, port in USUAL_PORTS.items()})


@contextmanager
def running_stack(settings: Settings) -> Iterator[Stack]:
    """Enter before importing Prefect, which reads its settings once."""
    if own_api := os.environ.get("PREFECT_API_URL"):
        try:
            httpx.get(f"{own_api.rstrip('/')}/health", timeout=10)
        except (httpx.HTTPError, httpx.InvalidURL):
            raise Unavailable("Cannot reach the server at PREFECT_API_URL. Start it, or unset that variable.") from None
    stack = Stack(None if settings.neo4j_uri else Neo4jServer(settings), None if own_api else PrefectServer(settings))
    with ExitStack() as held:
        servers = [server for server in stack if server]
        for server in servers:
            held.enter_context(server.held())
        for server in servers:
            server.wait()
        os.environ.update(stack.prefect.client_environment() if stack.prefect else {"DO_NOT_TRACK": "1"})
        os.environ.update(PREFECT_LOGGING_EXTRA_LOGGERS="tcpl", PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW="ignore")
        # A scheduled run starts in another folder, and must find the same places.
        os.environ.update(TCPL_HOME=str(settings.home), TCPL_CACHE=str(settings.cache))
        os.environ.update(TCPL_ARTIFACTS=settings.artifact_address)
        for server in servers:  # should one die, the next run starts it at the same address
            os.environ.update({f"TCPL_{setting.upper()}": str(port) for setting, port in server.ports.items()})
        if config_file().is_file():
            os.environ["TCPL_CONFIG"] = str(config_file())
        yield stack
