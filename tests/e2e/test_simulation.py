"""A few seeds of the simulation. `./dev simulate N` runs more."""

import pytest
from simulation import simulate


@pytest.mark.parametrize("seed", range(8))
def test_every_promise_holds_after_each_step(seed, tmp_path):
    simulate(seed, tmp_path)
