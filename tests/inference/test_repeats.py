import numpy as np
import pytest
import statsmodels.api as sm

from runfit.analyses.groups.group_repeats import group_repeats
from runfit.inference.panel import Panel


def panel_of(score, player):
    never = np.zeros(len(score), dtype=bool)
    return Panel(np.asarray(score, float), never, never, np.asarray(player), np.ones(len(score)))


def correlated(player, correlation, rng, columns=()):
    skill, luck = rng.normal(size=(2, len(player), *columns))
    return np.sqrt(correlation) * skill[player] + np.sqrt(1 - correlation) * luck


def test_effect_matches_the_cluster_robust_variance_of_statsmodels():
    rng = np.random.default_rng(1)
    player = rng.integers(300, size=1500)
    score = correlated(player, 0.4, rng)
    model = sm.OLS(score, np.ones(len(score)))
    ratio = model.fit(cov_type="cluster", cov_kwds={"groups": player}).bse / model.fit().bse
    assert panel_of(score, player).clustering(score).effect == pytest.approx(
        ratio[0] ** 2, rel=0.003
    )


def test_equal_players_give_the_t_interval_of_their_means():
    player = np.repeat(np.arange(6), 5)
    score = np.array([3.0, 9, 4, 1, 7, 12])[player]
    variance = panel_of(score, player).design_effect(score) * score.var(ddof=1) / 30
    # 2.570582 is Student's quantile at 5 degrees of freedom.
    assert 1.959964 * np.sqrt(variance) == pytest.approx(2.570582 * score[::5].std(ddof=1) / 6**0.5)


@pytest.mark.parametrize("player", [[], [4, 4, 4], [1, 2, 3]])
def test_nothing_is_widened_without_players_to_compare(player):
    score = np.arange(len(player), dtype=float)
    assert panel_of(score, player).design_effect(np.c_[score, score]).tolist() == [1, 1]


def test_small_panels_add_up_to_the_true_correlation():
    player = np.array([0, 0, 0, 0, 1, 1, 2, 3, 4, 5, 6, 6])
    scores = correlated(player, 0.4, np.random.default_rng(2), (20_000,))
    found, possible = panel_of(scores[:, 0], player).likeness(scores)
    assert found.sum() / possible.sum() == pytest.approx(0.4, abs=0.01)


def test_a_group_played_by_one_player_borrows_the_correlation_of_the_others():
    player = np.repeat(np.arange(201), [5] * 200 + [20])
    score = 10 + correlated(player, 0.5, np.random.default_rng(3))
    panels = [panel_of(score[at], player[at]) for at in (slice(1000), slice(1000, None))]
    n, players = np.array([1000.0, 20.0]), np.array([200, 1])
    effect = group_repeats(panels, panel_of(score, player), n, players)["mean"].groups.effect
    assert effect == pytest.approx([1 + 0.5 * 4, 1 + 0.5 * 19], rel=0.15)
