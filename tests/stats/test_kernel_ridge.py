import numpy as np
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from regulag.stats.kernel_ridge import fit_kernel_ridge


def test_predictions_equal_refits_without_each_row():
    rng = np.random.default_rng(0)
    kernel, labels = rbf_kernel(rng.normal(size=(30, 4))), (rng.random((30, 3)) < 0.3).astype(float)
    (fit,) = fit_kernel_ridge(kernel, kernel, sparse.csr_array(labels), [2.0])
    with_intercept, expected = kernel + 9, []
    for row in range(30):
        rest = np.arange(30) != row
        model = KernelRidge(2.0, kernel="precomputed").fit(with_intercept[rest][:, rest], labels[rest])
        expected.append(model.predict(with_intercept[[row]][:, rest])[0])
    np.testing.assert_allclose(fit.predict(kernel, labels, fit.leverages), expected, atol=2e-3)
