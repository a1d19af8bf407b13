# The plan, and the helpers that give every rule its paths, settings and command.

import json
import os
import re
import sys

from runfit.errors import InputError
from runfit.planning import state
from runfit.planning.plan import Plan
from runfit.planning.versions import code_digest

try:
    plan = Plan(config, on_node=workflow.remote_exec)
except InputError as error:
    # Snakemake would add a traceback to any exception.
    sys.exit(f"Error: {error}")

OUTPUT = plan.output
TALLIES = f"{OUTPUT}/{{dataset}}/work/tallies"
# Not written into the command, where python and python3 would count as a change of code.
os.environ.update(RUNFIT_PYTHON=sys.executable)
# Left alone, glibc hands each large array back to the system, and pays to fault the next one in.
KEEP_MEMORY = f"MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_={2**25} MALLOC_TRIM_THRESHOLD_={2**27}"
RUN = KEEP_MEMORY + (
    ' POLARS_MAX_THREADS={threads} "$RUNFIT_PYTHON" -P -m runfit.steps'
    " {params.job[0]} {params.job[1]:q} {params.job[2]:q} {log:q} {input:q} -- {output:q}"
)


wildcard_constraints:
    dataset="|".join(map(re.escape, plan.datasets)),
    grouping="[^/]+",
    batch=r"\d+",


def only(*kinds):
    """The wildcard pattern of the data sets of these kinds."""
    names = [name for name, dataset in plan.datasets.items() if dataset["kind"] in kinds]
    return "|".join(map(re.escape, names)) or "(?!)"


def inside(path):
    """A path in the folder of the job's data set."""
    return f"{OUTPUT}/{{dataset}}/{path}"


def table(name):
    return inside(f"tables/{name}.parquet")


def tables(*names):
    return [inside(f"tables/{name}.{form}") for name in names for form in ("parquet", "csv")]


def parts(model, *names):
    """One grouping's share of some tables."""
    return [inside(f"work/{model}/{{grouping}}/{name}.parquet") for name in names]


def logged(name):
    return inside(f"logs/{name}.log")


def step(name, settings=lambda wildcards: {}, code=()):
    """A job's one param: its step, data set and settings, and a digest of the code that it runs."""

    def job(wildcards):
        return (
            name,
            wildcards.get("dataset", "the index"),
            json.dumps(settings(wildcards)),
            code_digest("runfit.steps.__main__", f"runfit.steps.{name}", *code),
        )

    return job


def analysis(function, *keys):
    """The step that calls `module:function` of runfit.analyses with these settings."""

    def settings(wildcards):
        chosen = {"function": function, **plan.pick(wildcards.dataset, *keys)}
        if "grouping" in wildcards.keys():
            chosen["grouping"] = plan.groupings(wildcards.dataset)[wildcards.grouping]
        return chosen

    home = function.partition(":")[0]
    return step("analyse", settings, code=[f"runfit.analyses.{home}"])


def dataset_threads(wildcards):
    return plan.threads(wildcards.dataset)


def batch_lists(wildcards):
    name = wildcards.dataset
    return [f"{OUTPUT}/{name}/work/batches/{number}.json" for number in plan.batches(name)]


def tally_settings(wildcards):
    name = wildcards.dataset
    settings = plan.pick(name, "groups", "resolution", "min_score", "seed")
    return settings | {
        "cause": plan.datasets[name]["columns"].get("cause"),
        "counter": code_digest("runfit.tallies.checkpoint"),
    }


def group_parts(wildcards):
    name = wildcards.dataset
    whole, *compared = plan.groupings(name)
    paths = expand(rules.fit_pooled.output, dataset=name, grouping=[whole, *compared])
    if plan.datasets[name]["published"]:
        paths += expand(rules.fit_published.output, dataset=name, grouping=compared)
    return paths


def table_files(dataset):
    """Each table's file name, and whether the table applies to the data set."""
    kind = dataset["kind"]
    applies = {
        rules.collect_rows: True,
        rules.fit_gamma: kind == "scores",
        rules.rank_families: kind == "scores",
        rules.check_fit: kind == "scores",
        rules.fit_tail: kind == "scores",
        rules.gather_groups: kind == "scores",
        rules.vary_priors: kind == "scores",
        rules.estimate_causes: kind == "scores",
        rules.trace_difficulty: kind == "scores",
        rules.fit_obstacles: kind == "scores",
        rules.find_trends: "time" in dataset["columns"],
        rules.estimate_ability: kind != "scores",
        rules.check_geometric: kind != "scores",
        rules.judge_longest: kind != "scores",
        rules.measure_hot_hand: kind == "attempts",
    }
    return {
        path.rpartition("/")[2]: wanted
        for each, wanted in applies.items()
        for path in each.output
        if path.startswith(inside("tables/"))
    }


def wanted_files(name):
    files = table_files(plan.datasets[name])
    return [f"{OUTPUT}/{name}/tables/{file}" for file, wanted in files.items() if wanted]


def wanted_tables(wildcards):
    return [path for path in wanted_files(wildcards.dataset) if path.endswith(".parquet")]


def result_files(name):
    """Named as targets, so that one which has been deleted is built again."""
    others = [f"{OUTPUT}/{name}/{part}" for part in ("data", "figures", "report.html")]
    return [*wanted_files(name), *others]


def report_settings(wildcards):
    name = wildcards.dataset
    files = table_files(plan.datasets[name])
    return {
        "manifest": state.stash(plan.manifest(name)),
        "optional": state.stash([file for file, wanted in files.items() if not wanted]),
        **plan.presentation(name),
    }
