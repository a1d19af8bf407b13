"""Templates that escape all that they are given."""

import base64
import html
import re
from typing import Any

import jinja2

from runfit.files import slug
from runfit.formatting import counted

# Dates, ranges and p-values, once escaped.
_UNBROKEN = re.compile(r"\d{4}-\d\d-\d\d|\([−\d][^ ()]{,11} to [^ ()]{,12}\)|\bp (=|&lt;) \d[.\d]*")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("runfit.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["counted"] = counted
# Prefixed, so that no name of a chart or listing is one of the page's own.
_TEMPLATES.filters["anchor"] = lambda name: f"shown-{slug(name)}"
_TEMPLATES.filters["slug"] = slug
_TEMPLATES.filters["as_html"] = lambda text: _UNBROKEN.sub(
    r'<span class="unbroken">\g<0></span>', html.escape(text)
)
_TEMPLATES.filters["data_url"] = lambda content, media_type: (
    f"data:{media_type};base64,{base64.b64encode(content).decode()}"
)
_TEMPLATES.filters["moment"] = lambda stamp: re.sub(
    r"(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z", r"\1-\2-\3 \4:\5:\6 UTC", stamp
)


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context)
