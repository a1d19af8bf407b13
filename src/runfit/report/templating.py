"""Templates that escape all that they are given."""

import re
from typing import Any

import jinja2

from runfit.formatting import counted

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("runfit.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["counted"] = counted
_TEMPLATES.filters["moment"] = lambda stamp: re.sub(
    r"(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z", r"\1-\2-\3 \4:\5:\6 UTC", stamp
)


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context)
