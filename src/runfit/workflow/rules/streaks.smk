# The analyses of streaks and attempts.


rule estimate_ability:
    """Each player's chance of success, separate and pooled."""
    input:
        TALLIES,
    output:
        tables("ability", "ability_spread", "streak_information", "streak_recording"),
    log:
        logged("estimate_ability"),
    params:
        job=analysis("ability:estimate_ability", "prior"),
    shell:
        RUN


rule check_geometric:
    """Test the lengths against the geometric law."""
    input:
        TALLIES,
    output:
        tables("streak_lengths", "geometric_test"),
    log:
        logged("check_geometric"),
    params:
        job=analysis("geometric:check_geometric", "seed"),
    shell:
        RUN


rule judge_longest:
    """How surprising each longest run is, and the chance of a longer one."""
    input:
        TALLIES,
    output:
        tables(
            "longest", "longest_distribution", "streak_forecast", "longest_ahead", "streak_reach"
        ),
    log:
        logged("judge_longest"),
    params:
        job=analysis("longest:judge_longest", "prior", "next_attempts", "target_length"),
    shell:
        RUN


rule measure_hot_hand:
    """Whether hits follow hits, corrected for the bias of short sequences."""
    input:
        TALLIES,
    output:
        tables("hot_hand", "hot_hand_pooled"),
    log:
        logged("measure_hot_hand"),
    params:
        job=analysis("hot_hand:measure_hot_hand", "seed"),
    shell:
        RUN
