import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.shared_files import SHARED

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# The tests keep their compiled kernels apart from the user's, but from one run to the next.
os.environ["TCMVIZ_CACHE_DIR"] = str(Path(__file__).resolve().parents[1] / ".pytest_cache" / "tcmviz")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the folder of reference files, ../shared, is absent")
    return SHARED


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test touches the user's settings or data cache."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TCMVIZ_CONFIG_DIR", str(home / "config"))
    monkeypatch.setenv("TCMVIZ_DATA_DIR", str(home / "data"))


@pytest.fixture
def usps_at_hand(shared, monkeypatch):
    monkeypatch.setenv("TCMVIZ_DATA_DIR", str(shared / "data" / "usps"))
