"""Conditions of other systems and other versions, imposed on this one."""

import pickle
import pickletools
from pathlib import Path, PurePosixPath, PureWindowsPath

import attrs
import numpy as np
import pytest

from helpers import PLUGINS, SMALL
from incentive_arena import ArenaWarning, RunError, compare, verify
from incentive_arena.api.experiment import Experiment
from incentive_arena.protocol.limits import _free_in_cgroups
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Registry
from incentive_arena.registry.specs import without_paths
from incentive_arena.store import random_streams
from incentive_arena.store.sources import source_digest
from incentive_arena.workers.job import Payload
from incentive_arena.workers.unpacking import Unpacker


@pytest.mark.parametrize(
    ("home", "file", "shown"),
    [
        (r"C:\Users\Ann Lee", r"C:\Users\Ann Lee\data\x.csv", "x.csv"),
        (r"C:\Users\Ann Lee", "c:/users/ann lee/x.csv", "x.csv"),
        (r"C:\Users\Ann Lee", r"C:\Users\Ann Lee", "~"),
        (r"C:\Users\Ann Lee", r"D:\Ann Lee's files\x.csv", "x.csv"),
        (r"C:\Users\Ann Lee", r"\\server\homes\Ann Lee\x.csv", "x.csv"),
        ("/home/ann", "/home/ann", "~"),
        ("/home/ann", "/home/anna/x.csv", "x.csv"),
        ("/", "/srv/ann/x.csv", "x.csv"),
    ],
)
def test_an_error_does_not_give_away_the_users_name(monkeypatch, home, file, shown):
    kind = PurePosixPath if home[0] == "/" else PureWindowsPath
    monkeypatch.setattr(Path, "home", lambda: kind(home))
    message = without_paths(f"1 / 0: {OSError(2, 'No such file', file)}")
    assert message.replace('"', "'") == f"1 / 0: [Errno 2] No such file: '{shown}'"


def test_a_digest_ignores_the_line_endings_of_text_alone(tmp_path):
    def digest(name, content):
        (tmp_path / name).write_bytes(content)
        return source_digest(tmp_path)

    for name in ("code.py", "page.html", "py.typed"):
        assert digest(name, b"a\nb\n") == digest(name, b"a\r\nb\r\n") != digest(name, b"ab\n")
    assert digest("model.bin", b"\0\n") != digest("model.bin", b"\0\r\n")


def match_of(spec):
    registry = Registry.load(PLUGINS / "logged.py", third_party=False)
    return Experiment.of(registry, scenarios=SMALL).matches([registry.resolve(MECHANISM, spec)])[0]


def test_a_job_holds_no_path_that_only_its_own_platform_could_unpickle(tmp_path):
    (tmp_path / "pay.txt").write_text("1")
    for file in (tmp_path / "pay.txt", tmp_path):  # a folder is no data file, and is sent as is
        payload = Payload.pack(match_of(f"pay-from-file:file={file}"), remote=True)
        for pickled in (pickle.dumps(payload), payload.pickled):
            texts = [text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)]
            assert not [text for text in texts if text.startswith("pathlib")]


@pytest.mark.parametrize(
    ("membership", "files", "free"),
    [
        ("0::/", {"memory.max": 900}, [900]),
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": 500}, [500]),
        ("0::/a", {"a/memory.max": 500, "a/memory.stat": "anon 100\nfile 350"}, [400]),
        (
            "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/",
            {
                "memory/slurm/job_7/step_0/memory.limit_in_bytes": 2**63,
                "memory/slurm/job_7/memory.limit_in_bytes": 800,
                "memory/slurm/job_7/memory.stat": "rss 0\ntotal_rss 300",
            },
            [2**63, 500],
        ),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 700}, [700]),
    ],
)
def test_memory_limits_of_control_groups(tmp_path, membership, files, free):
    assert list(_free_in_cgroups(tmp_path)) == []
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert list(_free_in_cgroups(tmp_path)) == free


class OtherNormals(np.random.Generator):
    def standard_normal(self, size):
        return -super().standard_normal(size)


def test_a_numpy_with_other_streams_is_named_and_kept_apart(tmp_path, monkeypatch, request):
    assert random_streams.changed_streams() == {}
    options = {"scenarios": SMALL, "seeds": 1, "jobs": 1}
    compare("no-compensation", **options).save(tmp_path / "r.json")
    match = match_of("no-compensation")
    key, payload = match.key, Payload.pack(match, remote=True)

    monkeypatch.setattr(np.random, "Generator", OtherNormals)
    random_streams.changed_streams.cache_clear()
    request.addfinalizer(random_streams.changed_streams.cache_clear)
    assert attrs.evolve(match).key != key
    with pytest.raises(RunError, match="NumPy draws other random numbers on the worker"):
        Unpacker(tmp_path).unpack(payload)
    with pytest.warns(ArenaWarning, match=r"other random numbers .*\(Generator.standard_normal\)"):
        compare("no-compensation", **options)
    with pytest.warns(ArenaWarning, match="other random numbers"):
        verify(tmp_path / "r.json", jobs=1)
