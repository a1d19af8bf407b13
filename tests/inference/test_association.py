import numpy as np
import pytest
from scipy import stats
from support import patterned_runs, tally_of

from runfit.analyses.causes.shares import estimate_causes
from runfit.inference.association import independence_test, share_p_values
from runfit.inference.panel import DesignEffects


def test_a_dense_table_gets_pearsons_test():
    counts = np.array([[50, 30, 20], [40, 45, 35]])
    test = independence_test(counts, 999, np.random.default_rng(0))
    assert test.p_value == pytest.approx(stats.chi2_contingency(counts).pvalue)
    assert test.samples == 0


def test_a_sparse_table_agrees_with_scipys_random_tables():
    counts, rng = np.array([[9, 1, 0], [4, 3, 2], [1, 1, 3]]), np.random.default_rng(0)
    method = stats.MonteCarloMethod(n_resamples=19_999, rng=rng)
    reference = stats.chi2_contingency(counts, correction=False, method=method).pvalue
    assert independence_test(counts, 19_999, rng).p_value == pytest.approx(reference, abs=0.005)


@pytest.mark.parametrize(
    "table", [[[12, 38], [90, 860]], [[5, 5], [20, 970]], [[0, 60], [99, 841]]]
)
def test_cells_are_close_to_fishers_test(table):
    table, ones = np.array(table), np.ones((2, 2))
    independent = DesignEffects(ones, np.inf * ones, np.zeros(2), np.zeros(2, bool))
    one_sided = min(stats.fisher_exact(table, side).pvalue for side in ("less", "greater"))
    assert 0.7 < share_p_values(table, table.sum(axis=1), independent)[0, 0] / (2 * one_sided) < 3


def test_cells_of_repeat_players_are_close_to_rao_and_scotts_test():
    """survey's svychisq(~won + g, svydesign(~player)) gives 0.288; independent runs give 0.22."""
    score, player, group, won = patterned_runs()
    tables = estimate_causes(tally_of(score, player=player, g=group, won=won))
    assert tables["wins"]["p_value"][1:].to_list() == pytest.approx([0.288] * 2, abs=0.08)
    assert tables["win_tests"]["runs"].item() == len(set(player))
