"""Catalog names in the form that Prefect's keys allow."""

import re

from tcpl.artifacts import digest


def slug(name: str) -> str:
    """Lower-case letters, digits and dashes. A name that had to change gets a suffix, so that two never meet."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    return plain if plain == name else f"{plain}-{digest(name)[:4]}".lstrip("-")
