# The plan, and the helpers that give every rule its paths, settings and command.

import json
import re

from runfit.analyses.catalogue import ANALYSES, analyses_for
from runfit.files import digest
from runfit.planning import state
from runfit.planning.plan import presentation
from runfit.planning.versions import versions
from runfit.running.supervisor import RUN, plan_build

plan = plan_build(workflow, config)
OUTPUT = plan.output
TALLIES = f"{OUTPUT}/{{dataset}}/work/tallies"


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


def tables(*names):
    return [inside(f"tables/{name}.{form}") for name in names for form in ("parquet", "csv")]


def inputs_of(name):
    """The tallies, and the tables that an analysis is declared to read."""
    return [TALLIES, *(inside(f"tables/{each.name}.parquet") for each in ANALYSES[name].reads)]


def outputs_of(name):
    """An analysis's declared tables, or one grouping's share of them."""
    names = [each.name for each in ANALYSES[name].tables]
    if ANALYSES[name].per_grouping:
        return [inside(f"work/{name}/{{grouping}}/{each}.parquet") for each in names]
    return tables(*names)


def logged(name):
    return inside(f"logs/{name}.log")


def step(name, settings=lambda wildcards: {}):
    """A job's one param: its step, data set and settings, and a digest of the code that it runs."""

    # Taking `output` keeps it out of Snakemake's records, which import pandas; receipts track it.
    def job(wildcards, output):
        return (
            name,
            wildcards.get("dataset", "the index"),
            json.dumps(settings(wildcards)),
            digest(versions()),
        )

    return job


def analysis(name):
    """The step that calls an analysis with its declared settings."""

    def settings(wildcards):
        chosen = {"analysis": name, **plan.pick(wildcards.dataset, *ANALYSES[name].settings)}
        if ANALYSES[name].per_grouping:
            chosen["grouping"] = plan.groupings(wildcards.dataset)[wildcards.grouping]
        return chosen

    return step("analyse", settings)


def presented(wildcards):
    return presentation(plan.datasets[wildcards.dataset])


def dataset_threads(wildcards):
    return plan.threads(wildcards.dataset)


def heavy_threads(wildcards):
    return plan.heavy_threads(wildcards.dataset)


def batch_lists(wildcards):
    name = wildcards.dataset
    return [f"{OUTPUT}/{name}/work/batches/{number}.json" for number in plan.batches(name)]


def tally_settings(wildcards):
    name = wildcards.dataset
    settings = plan.pick(name, "groups", "resolution", "min_score", "better", "seed")
    return settings | {
        "cause": plan.datasets[name]["columns"].get("cause"),
    }


def group_parts(wildcards):
    name = wildcards.dataset
    _, *compared = plan.groupings(name)
    return [
        path
        for each in analyses_for(plan.datasets[name])
        if each.per_grouping
        for path in expand(outputs_of(each.name), dataset=name, grouping=each.groupings(compared))
    ]


def table_names(analyses):
    return ["ingest", "rejected", *{table.name: 0 for each in analyses for table in each.tables}]


def wanted_files(name, *more):
    names = table_names(analyses_for(plan.datasets[name]))
    return expand(tables(*names, *more), dataset=name)


def wanted_tables(wildcards):
    return [path for path in wanted_files(wildcards.dataset) if path.endswith(".parquet")]


def result_files(name):
    """Named as targets, so that one which has been deleted is built again."""
    others = [f"{OUTPUT}/{name}/{part}" for part in ("data", "figures", "report.html")]
    return [*wanted_files(name, "findings"), *others]


def report_settings(wildcards):
    return {"manifest": state.stash(plan.manifest(wildcards.dataset)), **presented(wildcards)}
