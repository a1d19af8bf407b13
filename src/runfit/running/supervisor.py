"""Where runfit joins Snakemake: once the graph of jobs is known, and before any of them runs.

The hooks `onstart` and `onsuccess` belong to the user's Snakefile, and a module's are ignored.
"""

import gc
import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from runfit.errors import InputError
from runfit.files import MANIFEST, STAMP
from runfit.planning import digests, state
from runfit.planning.ownership import Ownership, holds_dataset
from runfit.planning.plan import Plan
from runfit.planning.receipts import Receipts
from runfit.planning.yaml_check import check_syntax, check_yaml
from runfit.running import terminal
from runfit.running.workers import KEEP_MEMORY, Workers

# Every rule's command. A cluster's nodes run it as it stands; here, workers take its arguments.
RUN = "".join(f"{name}={value} " for name, value in KEEP_MEMORY.items()) + (
    'POLARS_MAX_THREADS={threads} "$RUNFIT_PYTHON" -P -m runfit.steps '
    "{params.job:q} {log:q} {input:q} -- {output:q}"
)
_RETIRED_WORK = ("counted", "parts.parquet", "pooled", "published")  # the first release's


def checked(path: str) -> str:
    """The path of a config, for `configfile:`, which names no line when the YAML is invalid."""
    try:
        check_syntax(path)
    except InputError as error:
        _refuse(str(error))
    return path


def plan_build(workflow: Any, config: Mapping[str, Any]) -> Plan:
    # Not written into the command, where python and python3 would count as a change of code.
    os.environ["RUNFIT_PYTHON"] = sys.executable
    terminal.hide_interrupts()
    # Searching Snakemake's objects for garbage takes a sixth of a run that has nothing to do.
    gc.freeze()
    paths = workflow.modifier.path_modifier
    if paths.prefix or paths.modifies_prefixes:
        _refuse("runfit takes no `prefix` or `replace_prefix`: set `output` in its config instead.")
    try:
        check_yaml(workflow.configfiles)
        plan = Plan(config, workflow.configfiles, on_node=not workflow.is_main_process)
    except InputError as error:
        _refuse(str(error))
    if workflow.is_main_process:
        workers = Workers()
        workflow._build_dag = partial(_supervise, workflow, plan, workers, workflow._build_dag)
        workflow.execute = workers(workflow.execute)  # which stops them when it returns
    return plan


def _supervise(workflow: Any, plan: Plan, workers: Workers, build_dag: Callable[[], None]) -> None:
    build_dag()
    output = Path(plan.output)
    folders: dict[Path, list[Any]] = {
        each: [] for each in (output, *map(output.joinpath, plan.datasets))
    }
    for job in workflow.dag.jobs:
        if job.rule.shellcmd == RUN:
            folders.get(Path(job.log[0]).parents[1], []).append(job)
    builds = workflow.executor_plugin and not (workflow.dryrun or workflow.touch)
    stale, leftovers = [], []
    for folder, jobs in folders.items():
        receipts = Receipts(folder)
        ownership = Ownership(receipts)
        for job in jobs:
            if not _is_current(job, receipts):
                for path in ownership.in_the_way(Path(job.log[0]), map(Path, job.output)):
                    _refuse_to_replace(path)
                stale.append(job)
        leftovers += _leftovers(folder, jobs, ownership)
    digests.remember()
    if missed := [job for job in stale if not workflow.dag.needrun(job)]:
        workflow.dag.forcefiles.update(path for job in missed for path in job.output)
        workflow.async_run(workflow.dag.update_needrun())
    if not builds:
        return
    if state.UNATTENDED in os.environ:
        _prepare_to_publish(workflow, output / "history/latest")
    for path in leftovers:
        path.unlink(missing_ok=True)
    state.clear_failures()
    jobs = [job for each in folders.values() for job in each]
    if workflow.local_exec:
        _share_workers(workflow, plan, workers, list(filter(workflow.dag.needrun, jobs)))
    terminal.follow(workflow, [job.output[0] for job in jobs if job.output[0].endswith(".html")])


def _is_current(job: Any, receipts: Receipts) -> bool:
    given = receipts.describe(job.params.job, map(Path, job.input))
    return receipts.holds(Path(job.log[0]).stem, given, map(Path, job.output))


def _leftovers(folder: Path, jobs: list[Any], ownership: Ownership) -> list[Path]:
    """What an earlier config or release wrote, and this one does not."""
    outputs = {Path(path) for job in jobs for path in job.output}
    if folder / MANIFEST not in outputs:  # the graph is not the whole build
        return []
    unwanted = set(folder.glob("tables/*")) - outputs
    tables = [path for path in unwanted if f"tables/{path.name}" in ownership.recorded]
    retired = _RETIRED_WORK if holds_dataset(folder) else ()
    return tables + [file for name in retired for file in digests.files_in(folder / "work" / name)]


def _prepare_to_publish(workflow: Any, latest: Path) -> None:
    if os.path.lexists(latest) and not (
        latest.is_symlink() and STAMP.fullmatch(latest.readlink().name)
    ):
        _refuse_to_replace(latest)
    if workflow.persistence.locked:
        print("An earlier run was killed; recovering.", file=sys.stderr)
    workflow.persistence.cleanup_locks()
    (workflow.persistence.path / "locks").mkdir(exist_ok=True)  # which that removes


def _share_workers(workflow: Any, plan: Plan, workers: Workers, jobs: list[Any]) -> None:
    if plan.is_large:
        workers.most_bytes *= 3
    if plan.starts_ahead:
        workers.start_ahead([(job.params.job[0], job.threads) for job in jobs], workflow.cores)

    def run(inputs: Any, outputs: Any, params: Any, _: Any, threads: int, *more: Any) -> None:
        _, log, *_ = more
        workers.run([*params.job, *log, *inputs, "--", *outputs], threads)

    for job in jobs:
        job.rule.run_func = run
    # Local jobs need no limit on their rate, and its timer holds up the exit by a second.
    workflow.scheduling_settings.max_jobs_per_timespan = None


def _refuse_to_replace(path: Path) -> NoReturn:
    _refuse(
        f"{path} is in the way of the results, and runfit did not write it. Move it, or set "
        "another `output` in the config."
    )


def _refuse(message: str) -> NoReturn:
    state.LAST_PLAN.unlink(missing_ok=True)
    # Snakemake would add a traceback to any exception.
    sys.exit(f"Error: {message}")
