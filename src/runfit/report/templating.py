"""Templates that escape all that they are given."""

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


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context)
