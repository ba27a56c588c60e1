"""The helpers that a saved module may hold. They use only what NumPy, PyTorch and JAX spell alike.

Their text is copied, with the library's name for `np`, so each stays short and has no annotations.
"""

# mypy: allow-untyped-defs

import numpy as np
from numpy.linalg import lstsq

SHAPES: dict[str, tuple[str | int, ...]] = {}


def check_shapes(**given):
    sizes = {}
    for name, array in given.items():
        found = tuple(array.shape)
        pairs = zip(SHAPES[name], found, strict=False)
        wanted = [size if isinstance(size, int) else sizes.setdefault(size, k) for size, k in pairs]
        if len(found) != len(SHAPES[name]) or list(found) != wanted:
            raise ValueError(f"{name} has shape {found}, but must have {SHAPES[name]}, where so far {sizes}")


def diagonal(A):
    """A diagonal matrix may be given whole, or as its diagonal."""
    if A.ndim == 2 and (len(A) != A.shape[1] or np.count_nonzero(A) != np.count_nonzero(A.diagonal())):
        raise ValueError("a matrix that is assumed to be diagonal is not")
    return A.diagonal() if A.ndim == 2 else A


def gram(X, weights):
    """XᵀWX, for the diagonal of W."""
    return X.T @ (weights[:, None] * X)


def logdet(A):
    sign, size = np.linalg.slogdet(A)
    return size + np.log(sign)


def root(A):
    """The positive definite square root."""
    values, vectors = np.linalg.eigh(A)
    return (vectors * np.sqrt(values)[..., None, :]) @ vectors.mT


def zeros(count, like):
    return np.broadcast_to(np.zeros_like(like[:1]), (count, *like.shape[1:]))


def padded(rows, start, size):
    """`rows` from row `start` on, among zeros."""
    return np.concatenate([zeros(start, rows), rows, zeros(size - start - len(rows), rows)])


def scaled(scales, rows):
    return scales.reshape(-1, *[1] * (rows.ndim - 1)) * rows


def least_squares(X, y):
    """(XᵀX)⁻¹Xᵀy, without forming XᵀX. If X lacks rank, the solution of least norm."""
    lengths = np.linalg.norm(X, axis=0)  # so that units are not mistaken for a lack of rank
    w, _, rank, _ = lstsq(X / np.where(lengths > 0, lengths, 1), y)
    return scaled(1 / lengths, w) if rank == X.shape[1] else lstsq(X, y)[0]


def weighted(X, y, weights):
    if (weights < 0).any():
        raise ValueError("a weight is negative")
    return scaled(np.sqrt(weights), X), scaled(np.sqrt(weights), y)


def whitened(X, y, W, inverted):
    """The problem that is weighted by W, or by its inverse, as one without weights."""
    L = np.linalg.cholesky(W)
    return (np.linalg.solve(L, X), np.linalg.solve(L, y)) if inverted else (L.T @ X, L.T @ y)


def penalised(X, y, penalty):
    """With one more row for each coefficient, which pulls it to 0."""
    penalties = penalty * np.ones_like(X[0])
    if (penalties < 0).any():
        raise ValueError("the penalty is negative")
    return np.concatenate([X, np.diag(np.sqrt(penalties))]), np.concatenate([y, zeros(len(penalties), y)])
