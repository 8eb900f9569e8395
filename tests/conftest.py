import os
import signal
import sys

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")
# Containers often set this, and each process that a test starts would compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """Test processes run side by side, and BLAS threads would only fight over the cores."""
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def own_store(tmp_path_factory, monkeypatch):
    """No test reads another's runs, or the developer's."""
    folder = tmp_path_factory.mktemp("store")
    monkeypatch.setenv("ARENA_CACHE_DIR", str(folder))
    return folder


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no process is left with one at the end."""
    slow = [
        "install",
        "docs",
        "kernels",
        "site",
        "check",
        "verify",
        "cluster",
        "isolation",
        "store",
    ]
    places = {f"test_{name}": place for place, name in enumerate(slow)}
    items.sort(key=lambda item: places.get(item.path.stem, len(slow)))
