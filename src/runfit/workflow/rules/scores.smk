# The analyses of scores. The slowest have priority, so that no core idles at the end.


rule fit_gamma:
    """The exact posterior of one gamma for all scores."""
    input:
        TALLIES,
    output:
        tables("gamma"),
    log:
        logged("fit_gamma"),
    params:
        job=analysis("gamma:fit_gamma"),
    shell:
        RUN


rule rank_families:
    """Fit and rank every family, the Poisson among them, and give percentiles."""
    input:
        TALLIES,
    output:
        tables(
            "families",
            "family_parameters",
            "percentiles",
            "distribution_runs",
            "distribution_bins",
            "distribution_reach",
            "distribution_quantiles",
        ),
    log:
        logged("rank_families"),
    priority: 1
    params:
        job=analysis("families:rank_families"),
    shell:
        RUN


rule check_fit:
    """Test the gamma and the best family by refitted simulation, overall and per group."""
    input:
        TALLIES,
        table("families"),
    output:
        tables("goodness_of_fit"),
    log:
        logged("check_fit"),
    priority: 1
    params:
        job=analysis("goodness_of_fit:check_fit", "test_samples", "seed"),
    shell:
        RUN


rule fit_tail:
    """Fit the tail, and judge the highest scores against it."""
    input:
        TALLIES,
    output:
        tables("tail", "outliers"),
    log:
        logged("fit_tail"),
    params:
        job=analysis("tail:fit_tail", "tail_threshold", "seed"),
    shell:
        RUN


rule fit_published:
    """White's hierarchy for one grouping, as he wrote it."""
    input:
        TALLIES,
    output:
        parts("published", "groups"),
    log:
        logged("fit_published.{grouping}"),
    params:
        job=analysis("published:fit_published", "seed"),
    shell:
        RUN


rule fit_pooled:
    """The default model for one grouping, and its contrasts."""
    input:
        TALLIES,
    output:
        parts("pooled", "groups", "contrasts", "median_contrasts", "group_runs"),
    log:
        logged("fit_pooled.{grouping}"),
    params:
        job=analysis("pooled:fit_pooled", "seed"),
    shell:
        RUN


rule gather_groups:
    """Stack the groupings and models."""
    input:
        group_parts,
    output:
        tables("groups", "contrasts", "median_contrasts", "group_runs"),
    log:
        logged("gather_groups"),
    params:
        job=step("gather"),
    shell:
        RUN


rule vary_priors:
    """Refit the group models under wider and narrower priors."""
    input:
        TALLIES,
    output:
        tables("prior_sensitivity"),
    log:
        logged("vary_priors"),
    priority: 1
    params:
        job=analysis("priors:vary_priors", "published", "seed"),
    shell:
        RUN


rule estimate_causes:
    """Shares of causes and wins, overall and per group."""
    input:
        TALLIES,
    output:
        tables("causes", "causes_by_group", "cause_tests", "wins", "win_tests"),
    log:
        logged("estimate_causes"),
    params:
        job=analysis("causes:estimate_causes", "seed"),
    shell:
        RUN


rule trace_difficulty:
    """Survival, hazard and incidence curves, and stretches of high risk."""
    input:
        TALLIES,
    output:
        tables("survival", "incidence", "hazard", "spikes"),
    log:
        logged("trace_difficulty"),
    params:
        job=analysis("difficulty:trace_difficulty"),
    shell:
        RUN


rule fit_obstacles:
    """Fit the obstacle process and its extensions."""
    input:
        TALLIES,
    output:
        tables(
            "obstacles",
            "obstacle_peaks",
            "obstacle_profile",
            "obstacle_models",
            "obstacle_risk",
            "cause_independence",
            "encounters",
        ),
    log:
        logged("fit_obstacles"),
    priority: 1
    params:
        job=analysis("obstacles:fit_obstacles", "obstacle_frequencies", "seed"),
    shell:
        RUN


rule find_trends:
    """Means and cause shares over time, and their shifts."""
    input:
        TALLIES,
    output:
        tables("trend", "trend_causes", "shifts", "trend_span"),
    log:
        logged("find_trends"),
    params:
        job=analysis("trends:find_trends"),
    shell:
        RUN
