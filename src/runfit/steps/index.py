"""Write the index of reports, and the manifest of the whole build."""

import json
from pathlib import Path

from runfit.report.index import write_index


def run(inputs: list[Path], outputs: list[Path], *, names: list[str]) -> None:
    manifests = [json.loads(path.read_bytes()) for path in inputs]
    write_index(outputs[0].parent, dict(zip(names, manifests, strict=True)))
