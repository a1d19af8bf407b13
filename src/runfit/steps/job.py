"""Run one job: its log, its step and its receipt."""

import importlib
import json
import logging
import shutil
import sys
import time
import warnings
from pathlib import Path

from runfit.errors import InputError
from runfit.planning import state
from runfit.planning.receipts import Receipts

_logger = logging.getLogger("runfit")


def run_job(step: str, dataset: str, settings: str, code: str, log: str, *paths: str) -> bool:
    """Returns whether it succeeded. The paths are INPUT... -- OUTPUT..."""
    started, used, split = time.perf_counter(), time.process_time(), paths.index("--")
    inputs, outputs = list(map(Path, paths[:split])), list(map(Path, paths[split + 1 :]))
    logging.raiseExceptions = False  # a full disk is reported once, as the job's failure
    try:
        logging.basicConfig(
            filename=log, filemode="w", encoding="utf-8", format="%(message)s", force=True
        )
        logging.captureWarnings(True)
        _logger.setLevel(logging.INFO)
        _logger.info("%s %s", step, settings)
        with warnings.catch_warnings():  # so that each job's log has its own
            _run([step, dataset, settings, code], Path(log), inputs, outputs)
    except Exception as error:
        bad_input = isinstance(error, InputError)
        message = str(error) if bad_input else f"{type(error).__name__}: {error} (see {log})"
        _logger.error(message, exc_info=not bad_input)
        try:
            state.record_failure(dataset, message, log)
        except OSError:
            print(f"Error in {dataset}: {message}", file=sys.stderr)
        return False
    seconds = time.perf_counter() - started, time.process_time() - used
    _logger.info("Wrote %s in %.2f s (%.2f s of CPU)", ", ".join(paths[split + 1 :]), *seconds)
    return True


def _run(task: list[str], log: Path, inputs: list[Path], outputs: list[Path]) -> None:
    step, _, settings, _ = task
    receipts = Receipts(log.parents[1])
    given = receipts.describe(task, inputs)
    # A folder gets its name only after its receipt, which tells its files from a user's.
    drafts = {path: path.with_name(f".draft-{path.name}") for path in outputs if not path.suffix}
    for draft in drafts.values():
        shutil.rmtree(draft, ignore_errors=True)
    places = {path: drafts.get(path, path) for path in outputs}
    run = importlib.import_module(f"runfit.steps.{step}").run
    cached = run(inputs, list(places.values()), **json.loads(settings))
    receipts.issue(log.stem, given, places, cached or ())
    for path, draft in drafts.items():
        draft.rename(path)
