# The analyses of streaks and attempts. The slowest has priority, so that no core idles at the end.


rule estimate_ability:
    """Each player's chance of success, separate and pooled."""
    input:
        inputs_of("estimate_ability"),
    output:
        outputs_of("estimate_ability"),
    log:
        logged("estimate_ability"),
    params:
        job=analysis("estimate_ability"),
    shell:
        RUN


rule check_geometric:
    """Test the lengths against the geometric law."""
    input:
        inputs_of("check_geometric"),
    output:
        outputs_of("check_geometric"),
    log:
        logged("check_geometric"),
    params:
        job=analysis("check_geometric"),
    shell:
        RUN


rule judge_longest:
    """How surprising each longest run is, and the chance of a longer one."""
    input:
        inputs_of("judge_longest"),
    output:
        outputs_of("judge_longest"),
    log:
        logged("judge_longest"),
    params:
        job=analysis("judge_longest"),
    shell:
        RUN


rule measure_hot_hand:
    """Whether hits follow hits, corrected for the bias of short sequences."""
    input:
        inputs_of("measure_hot_hand"),
    output:
        outputs_of("measure_hot_hand"),
    log:
        logged("measure_hot_hand"),
    priority: 1
    threads: heavy_threads
    params:
        job=analysis("measure_hot_hand"),
    shell:
        RUN


rule rate_levels:
    """Each level's difficulty, the walls, and where players leave."""
    input:
        inputs_of("rate_levels"),
    output:
        outputs_of("rate_levels"),
    log:
        logged("rate_levels"),
    threads: dataset_threads
    params:
        job=analysis("rate_levels"),
    shell:
        RUN
