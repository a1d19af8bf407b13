# The analyses of scores. The slowest have priority, so that no core idles at the end.


rule fit_gamma:
    """The exact posterior of one gamma for all scores."""
    input:
        inputs_of("fit_gamma"),
    output:
        outputs_of("fit_gamma"),
    log:
        logged("fit_gamma"),
    params:
        job=analysis("fit_gamma"),
    shell:
        RUN


rule rank_families:
    """Fit and rank every family, the Poisson among them, and give percentiles."""
    input:
        inputs_of("rank_families"),
    output:
        outputs_of("rank_families"),
    log:
        logged("rank_families"),
    priority: 1
    params:
        job=analysis("rank_families"),
    shell:
        RUN


rule check_fit:
    """Test the gamma and the best family by refitted simulation, overall and per group."""
    input:
        inputs_of("check_fit"),
    output:
        outputs_of("check_fit"),
    log:
        logged("check_fit"),
    priority: 1
    params:
        job=analysis("check_fit"),
    shell:
        RUN


rule fit_tail:
    """Fit the tail, and judge the highest scores against it."""
    input:
        inputs_of("fit_tail"),
    output:
        outputs_of("fit_tail"),
    log:
        logged("fit_tail"),
    params:
        job=analysis("fit_tail"),
    shell:
        RUN


rule fit_published:
    """White's hierarchy for one grouping, as he wrote it."""
    input:
        inputs_of("fit_published"),
    output:
        outputs_of("fit_published"),
    log:
        logged("fit_published.{grouping}"),
    params:
        job=analysis("fit_published"),
    shell:
        RUN


rule fit_pooled:
    """The default model for one grouping, and its contrasts."""
    input:
        inputs_of("fit_pooled"),
    output:
        outputs_of("fit_pooled"),
    log:
        logged("fit_pooled.{grouping}"),
    params:
        job=analysis("fit_pooled"),
    shell:
        RUN


rule gather_groups:
    """Stack the groupings and models."""
    input:
        group_parts,
    output:
        tables(*(each.name for each in ANALYSES["fit_pooled"].tables)),
    log:
        logged("gather_groups"),
    params:
        job=step("gather"),
    shell:
        RUN


rule vary_priors:
    """Refit the group models under wider and narrower priors."""
    input:
        inputs_of("vary_priors"),
    output:
        outputs_of("vary_priors"),
    log:
        logged("vary_priors"),
    priority: 1
    params:
        job=analysis("vary_priors"),
    shell:
        RUN


rule estimate_causes:
    """Shares of causes and wins, overall and per group."""
    input:
        inputs_of("estimate_causes"),
    output:
        outputs_of("estimate_causes"),
    log:
        logged("estimate_causes"),
    params:
        job=analysis("estimate_causes"),
    shell:
        RUN


rule trace_difficulty:
    """Survival, hazard and incidence curves, and stretches of high risk."""
    input:
        inputs_of("trace_difficulty"),
    output:
        outputs_of("trace_difficulty"),
    log:
        logged("trace_difficulty"),
    params:
        job=analysis("trace_difficulty"),
    shell:
        RUN


rule fit_obstacles:
    """Fit the obstacle process and its extensions."""
    input:
        inputs_of("fit_obstacles"),
    output:
        outputs_of("fit_obstacles"),
    log:
        logged("fit_obstacles"),
    priority: 1
    params:
        job=analysis("fit_obstacles"),
    shell:
        RUN


rule find_trends:
    """Means and cause shares over time, and their steps and drift."""
    input:
        inputs_of("find_trends"),
    output:
        outputs_of("find_trends"),
    log:
        logged("find_trends"),
    params:
        job=analysis("find_trends"),
    shell:
        RUN


rule estimate_effects:
    """Set each group against its baseline, in scores or in attempts."""
    input:
        inputs_of("estimate_effects"),
    output:
        outputs_of("estimate_effects"),
    log:
        logged("estimate_effects"),
    priority: 2
    threads: heavy_threads
    params:
        job=analysis("estimate_effects"),
    shell:
        RUN


rule measure_practice:
    """How scores grow with a player's runs."""
    input:
        inputs_of("measure_practice"),
    output:
        outputs_of("measure_practice"),
    log:
        logged("measure_practice"),
    params:
        job=analysis("measure_practice"),
    shell:
        RUN
