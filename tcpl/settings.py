"""All settings, from flags, then TCPL_* variables, then tcpl.toml."""

import os
import re
import tomllib
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

import platformdirs
from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BaseModel, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
    TomlConfigSettingsSource,
)

from tcpl.concepts.options import ConceptOptions
from tcpl.errors import TcplError
from tcpl.graph.options import PublishOptions
from tcpl.model.options import PretrainOptions, Recipe, TrainOptions
from tcpl.storage import full_address

Port = Annotated[int, Field(ge=1, le=65535)]
FullPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class RunOptions(BaseModel, extra="forbid"):
    """What may differ from run to run. Prefect shows and stores these, so none is a secret."""

    name: str | None = Field(
        default=None, pattern=r"[^.\s]", description="The catalog's name in the graph. Left empty, the folder's name."
    )
    recipe: Recipe = "default"
    seed: int = Field(default=0, ge=0, lt=2**32)
    encoder: str = Field(
        default="sentence-transformers/all-MiniLM-L6-v2", description="A BERT-like model: a hub name or a folder."
    )
    concepts: ConceptOptions = ConceptOptions()
    pretrain: PretrainOptions = PretrainOptions()
    train: TrainOptions = TrainOptions()
    publish: PublishOptions = PublishOptions()


def config_file() -> Path:
    return Path(os.environ.get("TCPL_CONFIG") or "tcpl.toml").absolute()


class Settings(BaseSettings, RunOptions):
    model_config = SettingsConfigDict(
        env_prefix="TCPL_", env_nested_delimiter="__", env_ignore_empty=True, hide_input_in_errors=True
    )

    home: FullPath = platformdirs.user_data_path("tcpl")
    cache: FullPath = platformdirs.user_cache_path("tcpl")
    artifacts: Annotated[str, AfterValidator(full_address)] | None = None
    device: Literal["auto", "cuda", "mps", "cpu"] = "auto"

    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str = "neo4j"

    neo4j_port: Port | None = None
    browser_port: Port | None = None
    prefect_port: Port | None = None
    neo4j_heap: str = Field(default="2g", pattern=r"^\d+[mg]$")
    maven_repository: str | None = None

    cron: str = "0 2 * * *"
    timezone: str = "UTC"

    @property
    def artifact_address(self) -> str:
        return self.artifacts or str(self.home / "artifacts")

    @property
    def run_options(self) -> RunOptions:
        return RunOptions(**{name: getattr(self, name) for name in RunOptions.model_fields})

    @field_validator("neo4j_uri")
    @classmethod
    def _is_bolt_without_login(cls, uri: str | None) -> str | None:
        if uri and "@" in uri:
            raise ValueError("it must not hold a login; set TCPL_NEO4J_USER and TCPL_NEO4J_PASSWORD")
        if uri and not re.fullmatch(r"(bolt|neo4j)(\+s|\+ssc)?://\S+", uri):
            raise ValueError("it should look like bolt://localhost:7687 or neo4j+s://host")
        return uri

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        try:
            CronSim(cron, datetime.now())
        except CronSimError as error:
            raise ValueError(f"{cron!r} is not a cron line such as '0 2 * * *' ({error})") from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_time_zone(cls, zone: str) -> str:
        if zone != "UTC" and zone not in available_timezones():
            raise ValueError(f"{zone!r} is not a time zone such as 'Europe/Paris'")
        return zone

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls, config_file())


def load_settings(**flags: Any) -> Settings:
    """Flags that are None were not given."""
    if os.environ.get("TCPL_CONFIG") and not config_file().is_file():
        raise TcplError(f"TCPL_CONFIG names {config_file()}, which is not a file.")
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TcplError(f"{config_file()} is not valid TOML: {error}.") from None
    except SettingsError as error:
        raise TcplError(f"Bad setting: {error}. A group's members are set one by one: TCPL_TRAIN__ETA.") from None
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg'].removeprefix('Value error, ')}" for e in error.errors())
        raise TcplError(f"Bad setting {'; '.join(faults)}.") from None
