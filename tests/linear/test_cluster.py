"""Dask arrays on a local cluster, whose workers talk over loopback."""

import dask.array as da
import numpy as np
import pytest
from distributed import Client

import symreg

RANDOM = np.random.default_rng(0)
X = np.column_stack([np.ones(900), 1.7e9 + np.arange(900), RANDOM.normal(size=(900, 2))])
Y, WEIGHTS = RANDOM.normal(size=900), RANDOM.random(900)


@pytest.fixture(scope="module")
def client():
    addresses = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with Client(n_workers=2, threads_per_worker=1, processes=False, protocol="tcp://", **addresses) as client:
        yield client


def test_blocks_are_reduced_on_the_workers(client):
    design = da.from_array(X, chunks=(200, 3)).persist()
    result = symreg.lstsq(design, da.from_array(Y, chunks=350), weights=WEIGHTS, ridge=1e-9)
    assert result == pytest.approx(symreg.lstsq(X, Y, weights=WEIGHTS, ridge=1e-9), rel=1e-14)
    done = client.run(lambda dask_worker: [str(entry[0]) for entry in dask_worker.state.log])
    assert any(key.startswith("measure_block") for keys in done.values() for key in keys)


def test_lack_of_rank_and_blocks_of_unknown_height(client):
    design, y = da.from_array(X[:, [0, 2, 2]], chunks=(300, 3)), da.from_array(Y, chunks=300)
    chosen = da.arange(900, chunks=300) >= 300
    with pytest.warns(UserWarning, match="column 2 depends"):
        result = symreg.lstsq(design[chosen], y[chosen])
    intercept, slope = symreg.lstsq(X[300:, [0, 2]], Y[300:])
    assert result == pytest.approx([intercept, slope / 2, slope / 2], rel=1e-14)


def test_nan_is_named_by_its_row_in_the_whole_array(client):
    with pytest.raises(symreg.SymregError, match="y has NaN in row 700"):
        symreg.lstsq(da.from_array(X, chunks=(200, 4)), np.where(np.arange(900) == 700, np.nan, Y))
