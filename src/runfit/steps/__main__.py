"""Run one job and keep its log. Arguments: STEP DATASET SETTINGS LOG INPUT... -- OUTPUT..."""

import gc
import importlib
import json
import logging
import os
import sys
import time
from pathlib import Path

from runfit.errors import InputError
from runfit.planning import state


def main(step: str, dataset: str, settings: str, log: str, *paths: str) -> int:
    started = time.perf_counter()
    state.hold_activity_lock()
    logging.basicConfig(filename=log, filemode="w", encoding="utf-8", format="%(message)s")
    logging.captureWarnings(True)
    logger = logging.getLogger("runfit")
    logger.setLevel(logging.INFO)
    logger.info("%s %s", step, settings)
    split = paths.index("--")
    inputs, outputs = list(map(Path, paths[:split])), list(map(Path, paths[split + 1 :]))
    try:
        run = importlib.import_module(f"runfit.steps.{step}").run
        run(inputs, outputs, **json.loads(settings))
    except Exception as error:
        bad_input = isinstance(error, InputError)
        message = str(error) if bad_input else f"{type(error).__name__}: {error} (see {log})"
        logger.error(message, exc_info=not bad_input)
        _tell(dataset, message, bad_input)
        return 1
    logger.info("Wrote %s in %.2f s", ", ".join(paths[split + 1 :]), time.perf_counter() - started)
    return 0


def _tell(dataset: str, message: str, bad_input: bool) -> None:
    try:
        state.record_failure(dataset, message, bad_input=bad_input)
    except OSError:
        os.environ.pop(state.GATHERING, None)
    if state.GATHERING not in os.environ:
        print(f"Error in {dataset}: {message}", file=sys.stderr)


if __name__ == "__main__":
    # Imports make many objects and no garbage, so frequent collections only cost time.
    gc.set_threshold(200_000)
    status = main(*sys.argv[1:])
    logging.shutdown()
    # Every file is closed by now, and unloading the libraries would add a tenth to a short job.
    os._exit(status)
