"""What a build prints: its progress, and last of all its findings or what went wrong."""

import atexit
import contextlib
import logging
import os
import sys
from pathlib import Path
from typing import Any

from snakemake.logging import is_quiet_about, logger

from runfit.files import MANIFEST, read_mapping
from runfit.planning import state
from runfit.running.workers import JOB_FAILED

_PROGRESS_LINES = 8
_FINDING_LINES = 20
# What Snakemake says of any failed job.
_ECHOES = (JOB_FAILED, "Exiting because a job execution failed", "At least one job did not")


def hide_interrupts() -> None:
    """Have Ctrl-C end the build without a traceback."""
    show = sys.excepthook

    def hook(kind: type[BaseException], *more: Any) -> None:
        if kind is not KeyboardInterrupt:
            show(kind, *more)

    sys.excepthook = hook


def follow(workflow: Any, pages: list[str]) -> None:
    """Where Snakemake is told to be quiet about rules, show progress in place of its messages."""
    settings = workflow.output_settings
    quiet = settings.quiet or ()
    if is_quiet_about(quiet, "rules") and not settings.verbose:
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(_is_news)
        if not is_quiet_about(quiet, "progress"):
            logger.addFilter(_show_progress)
    shown = [] if is_quiet_about(quiet, "all") else [Path(page).absolute() for page in pages]
    atexit.register(_end, workflow.dag, shown, Path.cwd())


def _is_news(record: logging.LogRecord) -> bool:
    message = str(record.msg)
    if record.levelno < logging.WARNING:
        return message.startswith(("Nothing to be done", "Terminating processes"))
    return not any(echo in message for echo in _ECHOES)


def _show_progress(record: logging.LogRecord) -> bool:
    done, total = getattr(record, "done", 0), getattr(record, "total", 1)
    if done and done * _PROGRESS_LINES // total > (done - 1) * _PROGRESS_LINES // total:
        _say(f"{done} of {total} steps done")
    return True


def _end(dag: Any, pages: list[Path], workdir: Path) -> None:
    """Snakemake has left its working directory by now."""
    if next(iter(dag.needrun_jobs()), None) is None:
        _show_findings([page for page in pages if page.exists()])
    elif state.UNATTENDED not in os.environ:  # `runfit rerun` ends with them itself
        with contextlib.chdir(workdir):
            if failures := state.describe_failures():
                _say(failures)


def _show_findings(pages: list[Path]) -> None:
    reports = sorted(page for page in pages if page.name == "report.html")
    # Each takes a blank line, a title and a path as well.
    room = _FINDING_LINES // max(len(reports), 1) - 3
    for page in reports[:_FINDING_LINES]:
        summary = read_mapping(page.with_name(MANIFEST))["summary"]
        title, findings = summary["title"], summary["findings"]
        if room > 0:
            listed = (f"- {text}" for text in findings[:room])
            _say(
                "\n".join(
                    ["", f"{title}: {summary['overview']}", *listed, f"Report: {_near(page)}"]
                )
            )
        else:
            _say(f"{title}: {next(iter(findings), summary['overview'])}")
    if len(reports) > 1:
        for index in set(pages) - set(reports):
            _say(f"\nAll {len(reports)} reports, with their findings: {_near(index)}")


def _near(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _say(message: str) -> None:
    print(message, file=sys.stderr)
