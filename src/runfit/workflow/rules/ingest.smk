# From raw files to rows and tallies.


rule parse_files:
    """Parse a batch of raw files into the cache. Their digests are params, so content decides."""
    output:
        inside("work/batches/{batch}.json"),
    log:
        logged("parse_files.{batch}"),
    threads: lambda wildcards: plan.parsing_threads(wildcards.dataset)
    params:
        job=step("parse", lambda wildcards: plan.parse_job(wildcards.dataset, wildcards.batch)),
    shell:
        RUN


rule collect_rows:
    """Drop repeats, merge spellings and account for every row."""
    input:
        batch_lists,
    output:
        data=directory(inside("data")),
        tables=tables("ingest", "rejected"),
    log:
        logged("collect_rows"),
    threads: dataset_threads
    params:
        job=step("collect", lambda wildcards: plan.collect_job(wildcards.dataset)),
    shell:
        RUN


rule tally_scores:
    """Reduce runs to counts per score and group, and a seeded sample of players."""
    input:
        inside("data"),
    output:
        directory(TALLIES),
    log:
        logged("tally_scores"),
    wildcard_constraints:
        dataset=only("scores"),
    threads: dataset_threads
    params:
        job=step("tally_scores", tally_settings),
    shell:
        RUN


rule tally_streaks:
    """Reduce streaks or attempts to counts per player, level and length."""
    input:
        inside("data"),
    output:
        directory(TALLIES),
    log:
        logged("tally_streaks"),
    wildcard_constraints:
        dataset=only("streaks", "attempts"),
    threads: dataset_threads
    params:
        job=step(
            "tally_streaks",
            lambda wildcards: plan.pick(
                wildcards.dataset, "kind", "zeros_recorded", "groups", "baseline"
            ),
        ),
    shell:
        RUN


rule describe_data:
    """Count the rows, players and groups."""
    input:
        inputs_of("describe_data"),
    output:
        outputs_of("describe_data"),
    log:
        logged("describe_data"),
    params:
        job=analysis("describe_data"),
    shell:
        RUN
