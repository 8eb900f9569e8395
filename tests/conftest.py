import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_store(tmp_path_factory, monkeypatch):
    """No test reads another's runs, or the developer's."""
    folder = tmp_path_factory.mktemp("store")
    monkeypatch.setenv("ARENA_CACHE_DIR", str(folder))
    return folder
