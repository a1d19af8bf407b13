# From tables to findings, figures and pages.


rule write_findings:
    """Decide, once, what the tables show."""
    input:
        wanted_tables,
    output:
        tables("findings"),
    log:
        logged("write_findings"),
    params:
        job=step("conclude", presented),
    shell:
        RUN


rule draw_figures:
    """Draw every figure that the tables support."""
    input:
        wanted_tables,
    output:
        report(directory(inside("figures")), patterns=["{figure}.svg"], category="{dataset}"),
    log:
        logged("draw_figures"),
    threads: plan.drawing_threads()
    params:
        job=step("draw", presented),
    shell:
        RUN


rule write_report:
    """Write one self-contained page, and the manifest that vouches for the data set's results."""
    input:
        inside("figures"),
        lambda wildcards: wanted_files(wildcards.dataset, "findings"),
    output:
        report(inside("report.html"), category="{dataset}"),
        inside("manifest.json"),
    log:
        logged("write_report"),
    params:
        job=step("report", report_settings),
    shell:
        RUN


rule write_index:
    """List the reports, each with its first finding."""
    input:
        [f"{OUTPUT}/{name}/manifest.json" for name in plan.datasets],
    output:
        f"{OUTPUT}/index.html",
        f"{OUTPUT}/manifest.json",
    log:
        f"{OUTPUT}/logs/write_index.log",
    params:
        # The order of a job's inputs is not tracked.
        job=step("index", lambda wildcards: {"names": list(plan.datasets)}),
    shell:
        RUN
