import os

import numpy as np
import pytest

import ricci

os.environ["RICCI_TUNING"] = "off"
os.environ["JAX_ENABLE_X64"] = "1"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
pytest.register_assert_rewrite("support")


@pytest.fixture(params=["reference", "cpu", "sim:32", "sim:64", "opencl", "cuda"])
def device(request: pytest.FixtureRequest) -> ricci.Device:
    try:
        return ricci.Device(request.param)
    except ricci.Error:
        pytest.skip(f"there is no {request.param} device")


@pytest.fixture
def rng() -> np.random.Generator:
    return np.random.default_rng(5)
