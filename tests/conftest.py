import numpy as np
import pytest


@pytest.fixture(autouse=True)
def same_draws_in_any_order(request):
    """A module's RANDOM starts afresh for each test, whichever tests ran before it in this process."""
    if isinstance(generator := getattr(request.module, "RANDOM", None), np.random.Generator):
        generator.bit_generator.state = np.random.default_rng(1).bit_generator.state
