"""The versions of the code and libraries behind every job, since Snakemake tracks neither."""

import hashlib
import platform
import re
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


@cache
def versions() -> dict[str, str]:
    sources = sorted(path for path in PACKAGE.rglob("*.*") if "__pycache__" not in path.parts)
    code = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:20]
    needed = [each for each in requires("runfit") or () if ";" not in each]  # extras have a marker
    libraries = [re.split(r"[^\w.-]", each)[0] for each in needed]
    return {
        "runfit": version("runfit"),
        "code": code,
        "python": platform.python_version(),
        **{library: version(library) for library in libraries},
    }
