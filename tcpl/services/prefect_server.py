"""A Prefect server as a child process, on loopback and behind a password, with its history under TCPL_HOME."""

import os
import sys
from collections.abc import Mapping

from tcpl.services.shared import HOST, SharedServer, responds
from tcpl.settings import Settings


class PrefectServer(SharedServer):
    title = "Prefect"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.home / "prefect", {"prefect_port": settings.prefect_port})

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.ports['prefect_port']}"

    @property
    def login(self) -> str:
        return f"tcpl:{self.password}"

    def client_environment(self) -> dict[str, str]:
        """What a process must set, before it imports Prefect, to use this server and report to no one else."""
        return {
            "PREFECT_HOME": str(self.folder),
            "PREFECT_PROFILES_PATH": str(self.folder / "profiles.toml"),
            "PREFECT_API_URL": f"{self.url}/api",
            "PREFECT_API_AUTH_STRING": self.login,
            "DO_NOT_TRACK": "1",
            "NO_PROXY": ",".join(filter(None, [os.environ.get("NO_PROXY"), os.environ.get("no_proxy"), HOST])),
        }

    def prepare(self) -> tuple[list[str], Mapping[str, str]]:
        # The user's own Prefect settings could point this server at their database.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
        server = {
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_SERVER_API_AUTH_STRING": self.login,
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": self.url,
            "PREFECT_SERVER_UI_API_URL": "/api",
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(self.folder / "ui"),
            "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "10",
        }
        command = [sys.executable, "-m", "prefect", "server", "start", "--host", HOST]
        return [*command, "--port", str(self.ports["prefect_port"])], inherited | self.client_environment() | server

    def answers(self) -> bool:
        return responds(f"{self.url}/api/health")
