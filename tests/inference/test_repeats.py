import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from runfit.inference.panel import Panel, student_p_value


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
    assert panel_of(score, player).design_effect(score) == pytest.approx(ratio[0] ** 2, rel=0.02)


def test_equal_players_give_the_t_interval_of_their_means():
    player = np.repeat(np.arange(6), 5)
    score = np.array([3.0, 9, 4, 1, 7, 12])[player]
    variance = panel_of(score, player).design_effect(score) * score.var(ddof=1) / 30
    # 2.045230 and 2.570582 are Student's quantiles at 29 and 5 degrees of freedom.
    assert 2.045230 * np.sqrt(variance) == pytest.approx(2.570582 * score[::5].std(ddof=1) / 6**0.5)


@pytest.mark.parametrize("player", [[], [4, 4, 4], [1, 2, 3]])
def test_nothing_is_widened_without_players_to_compare(player):
    score = np.arange(len(player), dtype=float)
    assert panel_of(score, player).design_effect(np.c_[score, score]).tolist() == [1, 1]


def test_small_groups_add_up_to_the_true_correlation():
    """The last group is one player's, and borrows it."""
    player = np.repeat(np.arange(6001), [4, 2, 2, 1, 1, 2] * 1000 + [21])
    score = correlated(player, 0.4, np.random.default_rng(2))
    design = panel_of(score, player).design_by_group(score[:, None], player // 6, 1001)
    assert design.effect[-1, 0] == pytest.approx(1 + 0.4 * 20, rel=0.15)
    assert np.flatnonzero(design.one_player).tolist() == [1000]
    assert design.shared == pytest.approx(0, abs=0.01)


def test_groups_share_the_error_of_their_common_players():
    rng = np.random.default_rng(3)
    player, group = np.arange(20_000) % 500, rng.integers(4, size=20_000)
    score = correlated(player, 0.5, rng)
    design = panel_of(score, player).design_by_group(score[:, None], group, 4)
    # The covariance of two means is 0.5 / 500, and a player has about 10 other runs in a group.
    assert design.shared / 20_000 == pytest.approx(0.5 / 500, rel=0.1)
    assert design.effect == pytest.approx(1 + 0.5 * 10, rel=0.1)


def test_p_values_follow_students_tail():
    z = stats.t(5).isf(0.0005) * 1.959964 / stats.t(5).isf(0.025)
    assert student_p_value(np.array([z]), np.array([5.0])) == pytest.approx(0.001)
