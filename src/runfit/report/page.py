"""A data set's report: one page that needs no other file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from runfit.report.parts import Question, Section
from runfit.report.templating import render
from runfit.results import Results

_MOST_INPUTS = 50


@dataclass(frozen=True)
class Picture:
    """A chart that has been drawn."""

    name: str
    section: str
    title: str
    caption: str
    svg: bytes


def render_report(
    results: Results,
    sections: Sequence[Section],
    pictures: Sequence[Picture],
    manifest: Mapping[str, Any],
    *,
    indexed: bool = True,
) -> str:
    """`indexed` says that the page stands in a folder of results, below their index."""
    findings = results.tables["findings"].to_dicts()
    _check_links(findings, sections, pictures)
    drawn = {picture.section for picture in pictures}
    sections = [each for each in sections if each.paragraphs or each.listings or each.id in drawn]
    questions = {
        _heading(results, question): asked
        for question in Question
        if (asked := [section for section in sections if section.question is question])
    }
    return render(
        "report.html",
        results=results,
        findings=findings,
        questions=questions,
        sections=[section for asked in questions.values() for section in asked],
        pictures=pictures,
        manifest=manifest,
        indexed=indexed,
        inputs=list(manifest["inputs"].items())[:_MOST_INPUTS],
        config=_shown_config(manifest["config"]),
    )


def _heading(results: Results, question: Question) -> str:
    if question is Question.HOW_FAR and results.lower_is_better:
        return "How well players do"
    if question is Question.WHAT_CHANGED and results.kind != "scores":
        return "What changed the chance of success"
    return question.value


def _check_links(
    findings: list[dict[str, Any]], sections: Sequence[Section], pictures: Sequence[Picture]
) -> None:
    names = [each.name for each in pictures]
    names += [each.name for section in sections for each in section.listings]
    loose = {finding["evidence"] for finding in findings if names.count(finding["evidence"]) != 1}
    loose |= {each.section for each in pictures} - {section.id for section in sections}
    if loose:
        raise KeyError(f"the report has no single figure, table or section named {sorted(loose)}")


def _shown_config(config: dict[str, Any]) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in config.items()
        if value not in ("", [], {})
    }
