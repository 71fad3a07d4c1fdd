"""Comparing a model with the Keras model that it came from."""

import numpy as np


def flat(nest):
    if isinstance(nest, dict):
        return [y for key in sorted(nest) for y in flat(nest[key])]
    return [y for item in nest for y in flat(item)] if isinstance(nest, (list, tuple)) else [nest]


def assert_same(got, want):
    assert type(got) is type(want)
    for a, b in zip(flat(got), flat(want), strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        np.testing.assert_allclose(a, b, rtol=0, atol=1e-6 + 1e-4 * np.abs(b).max())


def shaken(model, random):
    """Give the model other weights, and return them."""
    weights = [(w + 0.2 * random.normal(size=w.shape)).astype(w.dtype) for w in model.get_weights()]
    names = [getattr(x, "path", x.name) for x in model.weights]
    weights = [np.abs(w) if "variance" in name else w for name, w in zip(names, weights)]
    model.set_weights(weights)
    return weights


def assert_same_distribution(ours, theirs):
    """Each has independent draws along axis 0."""
    error = np.sqrt((ours.var(0) + theirs.var(0)) / len(ours))
    assert theirs.std(0).max() > 1e-3
    assert (np.abs(ours.mean(0) - theirs.mean(0)) <= 6 * error + 1e-5).all()
    np.testing.assert_allclose(ours.std(0).mean(), theirs.std(0).mean(), rtol=0.05)
