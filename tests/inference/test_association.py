import numpy as np
import pytest
from scipy import stats

from runfit.inference.association import Cells, cell_p_values, independence_test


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
    group, category = np.indices((2, 2)).reshape(2, -1)
    cells = Cells(np.zeros(4, int), group, category, np.ravel(table), (2, 2))
    one_sided = min(stats.fisher_exact(table, side).pvalue for side in ("less", "greater"))
    assert 0.7 < cell_p_values(cells, np.zeros(2), 1)[0, 0] / (2 * one_sided) < 3
