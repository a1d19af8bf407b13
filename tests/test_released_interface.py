"""What the first release documented is still there."""

import inspect
import json

from project import CHECKOUT

import runfit
from runfit.analyses.catalogue import ANALYSES
from runfit.analyses.data import INGEST, REJECTED
from runfit.planning.config import SCHEMA

RELEASED = json.loads((CHECKOUT / "tests/stored/interface-0.1.json").read_text())


def test_every_table_keeps_its_columns_and_their_types():
    tables = [INGEST, REJECTED, *(table for each in ANALYSES.values() for table in each.tables)]
    now = {each.name: {f"{name}:{kind}" for name, kind in each.schema.items()} for each in tables}
    lost = {name: set(then.split()) - now[name] for name, then in RELEASED["tables"].items()}
    assert {name: columns for name, columns in lost.items() if columns} == {}


def test_every_key_and_argument_is_still_taken():
    keys = {*SCHEMA["properties"], *SCHEMA["$defs"]["dataset"]["properties"]}
    assert set(RELEASED["keys"].split()) <= keys
    for name, arguments in RELEASED["functions"].items():
        assert set(arguments.split()) <= set(inspect.signature(getattr(runfit, name)).parameters)
