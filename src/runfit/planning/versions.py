"""Digests of the code and libraries behind each job, since Snakemake tracks neither."""

import hashlib
import platform
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from runfit.files import digest

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ("snakemake", "polars", "numpy", "scipy", "matplotlib", "jinja2")

_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", re.MULTILINE)
_DISTRIBUTIONS = {"yaml": "pyyaml", "dateutil": "python-dateutil"}


def code_digest(*modules: str) -> str:
    """Changes when any of these modules does, or anything that they import."""
    reached, pending = set(), list(modules)
    while pending:
        if (module := pending.pop()) not in reached:
            reached.add(module)
            pending.extend(_read(module)[1])
    return digest([platform.python_version(), [_read(module)[0] for module in sorted(reached)]])


@cache
def versions() -> dict[str, str]:
    """The versions that a manifest records."""
    sources = sorted(path for path in PACKAGE.rglob("*.*") if path.suffix not in ("", ".pyc"))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:20]
    return {
        "runfit": version("runfit"),
        "code": code,
        "python": platform.python_version(),
        **{library: _read(library)[0] for library in LIBRARIES},
    }


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """A module's own digest or version, and what it imports."""
    top, *inner = module.split(".")
    if top in sys.stdlib_module_names:
        return "", []
    if top != "runfit":
        return ("", [top]) if inner else (version(_DISTRIBUTIONS.get(top, top)), [])
    path = PACKAGE.joinpath(*inner).with_suffix(".py")
    if not inner or not path.is_file():
        return "", []  # a package, which holds no logic, or a name inside a module
    text = path.read_text(encoding="utf-8")
    imports = []
    for plain, parent, names in _IMPORT.findall(text):
        imports.append(plain or parent)
        if parent.startswith("runfit") and PACKAGE.joinpath(*parent.split(".")[1:]).is_dir():
            imports.extend(f"{parent}.{name}" for name in re.findall(r"\w+", names))
    return digest(text), imports
