"""The versions of the code and libraries behind every job, since Snakemake tracks neither."""

import hashlib
import platform
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path

from packaging.requirements import Requirement

PACKAGE = Path(__file__).parents[1]


@cache
def versions() -> dict[str, str]:
    sources = sorted(path for path in PACKAGE.rglob("*.*") if "__pycache__" not in path.parts)
    code = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:20]
    libraries = [
        each.name for each in map(Requirement, requires("runfit") or ()) if not each.marker
    ]
    return {
        "runfit": version("runfit"),
        "code": code,
        "python": platform.python_version(),
        **{library: version(library) for library in libraries},
    }
