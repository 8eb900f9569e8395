"""No acknowledged payment is lost, whatever the processes around a campaign do to its file."""

import contextlib
import multiprocessing
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time

import pytest

from incentive_arena import Campaign, CompensationPolicy, InputError, Offer, RunError
from incentive_arena.campaign.log import Log

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="it has neither forks nor POSIX locks"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]
AUDIT = "SELECT total(amount) FROM events WHERE kind = 'report'"
STRANGER = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
for line in sys.stdin:
    print(database.execute(line).fetchone(), flush=True)
database.close()
"""


class Ten(CompensationPolicy):
    handles = ("delay",)

    def offer(self, round):
        return Offer.single(0, 10.0)


def create(path):
    return Campaign.create(path, Ten(), arms=["tea", "jam"], changes=["delay"])


def reopen(path):
    return Campaign.open(path, mechanism=Ten())


def pay(campaign, times):
    assert sum(campaign.report(campaign.offer().id, "tea", 1.0) for _ in range(times)) == 10 * times


def spent(path):
    with reopen(path) as campaign:
        return campaign.spent


def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "service").mkdir()
    return tmp_path / "service" / "launch.db"


@pytest.fixture
def fork():
    """Starts a function in a child, and returns a function that waits for its exit code."""
    children = []

    def fork(target):
        child = multiprocessing.get_context("fork").Process(target=target)
        children.append(child)
        child.start()
        return lambda: child.join(30) or child.exitcode

    yield fork
    for child in children:
        child.kill()
        child.join()


@contextlib.contextmanager
def stranger(path, *statements):
    """Another program that has run these statements, and stays connected during the block."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-IS", "-c", STRANGER, path], **pipes) as process:

        def ask(statement):
            print(statement, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        assert all(map(ask, statements))
        yield ask


def audit(path):
    with stranger(path) as ask:
        return ask(AUDIT)


@pytest.mark.parametrize("closes_first", [False, True])
def test_children_go_on_after_their_parent_closes(closes_first, path, fork):
    meet = multiprocessing.get_context("fork").Barrier(3, timeout=30).wait

    def serve():
        campaign = None if closes_first else reopen(path)
        meet(), meet()
        pay(campaign or reopen(path), 4)
        die()

    with create(path):
        children = [fork(serve), fork(serve)]
        meet()
    meet()
    assert [wait() for wait in children] == [-signal.SIGKILL] * 2
    assert spent(path) == 80


def test_a_child_may_close_the_campaign_that_it_inherited(path, fork):
    with create(path) as campaign:
        pay(campaign, 1)
        assert fork(campaign.close)() == 0
        pay(campaign, 1)
        assert audit(path) == "(20.0,)"


def test_a_fork_waits_for_the_call_of_another_thread(path, fork, monkeypatch):
    inside, append = threading.Event(), Log.append

    def slow(*arguments, **fields):
        inside.set(), time.sleep(0.1)
        return append(*arguments, **fields)

    with create(path) as campaign:
        monkeypatch.setattr(Log, "append", slow)
        thread = threading.Thread(target=campaign.offer)
        thread.start(), inside.wait()
        assert fork(lambda: pay(reopen(path), 1))() == 0
        thread.join()
        assert (campaign.spent, campaign.held) == (10, 10)


def test_a_service_copies_its_folder_and_is_audited_and_stopped(path, tmp_path, fork):
    def serve():
        campaign = create(path)
        pay(campaign, 1)
        shutil.copytree(path.parent, tmp_path / "backup")
        audit(path)
        pay(campaign, 8)
        os.kill(os.getpid(), signal.SIGTERM)

    assert fork(serve)() == -signal.SIGTERM
    assert (spent(path), spent(tmp_path / "backup" / path.name)) == (90, 10)


def test_processes_take_turns_while_their_threads_copy_the_folder(path, fork):
    def copy():
        while True:
            for file in path.parent.iterdir():
                file.read_bytes()
            time.sleep(0.0002)

    def serve():
        campaign = reopen(path)
        threading.Thread(target=copy, daemon=True).start()
        pay(campaign, 40)
        die()

    create(path).close()
    children = [fork(serve) for _ in range(3)]
    for _ in range(3):
        audit(path)
    assert [wait() for wait in children] == [-signal.SIGKILL] * 3
    with stranger(path) as ask:
        assert (ask("PRAGMA integrity_check"), ask(AUDIT)) == ("('ok',)", "(1200.0,)")
    assert spent(path) == 1200


def test_a_services_own_connection_may_outlast_a_campaign(path, tmp_path):
    with create(path), contextlib.ExitStack() as stack:
        own = stack.enter_context(contextlib.closing(sqlite3.connect(path)))
        own.execute(AUDIT).fetchall()
        shutil.copytree(path.parent, tmp_path / "backup")
        stack = stack.pop_all()
    audit(path)
    with stack, stranger(path, AUDIT) as ask, reopen(path) as campaign:
        pay(campaign, 2)
        assert ask(AUDIT) == "(20.0,)"


def test_a_copy_of_the_one_file_has_every_payment(path, tmp_path):
    create(path).close()
    with reopen(path) as campaign:
        for times in (1, 2, 3):
            pay(campaign, 1)
            assert spent(shutil.copy(path, tmp_path / f"{times}.db")) == 10 * times
    assert list(path.parent.iterdir()) == [path]


def test_a_long_audit_holds_up_no_call_and_no_copy_hides_what_it_lacks(path, tmp_path):
    with create(path) as campaign:
        pay(campaign, 1)
        with stranger(path, "BEGIN", AUDIT) as ask:
            pay(campaign, 60)
            assert (ask(AUDIT), spent(path)) == ("(10.0,)", 610)
            copy = shutil.copy(path, tmp_path / "copy.db")
            with pytest.raises(InputError, match=r"lacks its newest 120 events.*copy.db-wal"):
                reopen(copy)
            with stranger(copy, f"VACUUM INTO '{tmp_path}/accepted.db'"):
                assert spent(tmp_path / "accepted.db") == 10
            shutil.copy(f"{path}-wal", tmp_path / "copy.db-wal")
            assert spent(copy) == 610
        pay(campaign, 1)
        assert spent(shutil.copy(path, tmp_path / "later.db")) == 620


def test_a_copy_that_overlapping_audits_left_half_merged_asks_for_its_wal(path, tmp_path):
    with create(path) as campaign, contextlib.ExitStack() as first:
        first.enter_context(stranger(path, "BEGIN", AUDIT))
        pay(campaign, 30)
        with stranger(path, "BEGIN", AUDIT):
            first.close()
            pay(campaign, 1)
            copy = shutil.copy(path, tmp_path / "copy.db")
            with pytest.raises(InputError, match=r"beside it as copy\.db-wal"):
                reopen(copy)
            shutil.copy(f"{path}-wal", tmp_path / "copy.db-wal")
    assert spent(copy) == 310


def test_an_audit_may_outlast_a_killed_service(path, fork):
    create(path).close()
    with stranger(path, "BEGIN", AUDIT):
        assert fork(lambda: die(pay(reopen(path), 3)))() == -signal.SIGKILL
    assert spent(path) == 30


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm"])
def test_nothing_is_acknowledged_into_a_deleted_file(suffix, path):
    with create(path) as campaign:
        path.with_name(path.name + suffix).unlink()
        with pytest.raises(RunError, match="moved, replaced or deleted"):
            campaign.offer()


@pytest.mark.parametrize("step", ["__init__", "transaction", "append"])
def test_a_killed_create_leaves_its_name_free(step, path, fork):
    def killed():
        setattr(Log, step, die)
        create(path)

    assert fork(killed)() == -signal.SIGKILL
    with create(path) as campaign:
        pay(campaign, 1)
    with pytest.raises(InputError, match="exists already"):
        create(path)
    assert spent(path) == 10


def test_one_of_several_creates_wins(path, fork):
    meet = multiprocessing.get_context("fork").Barrier(4, timeout=30).wait

    def race():
        meet()
        try:
            pay(create(path), 1)
        except InputError as error:
            sys.exit(2 if "exists already" in str(error) else 1)

    assert sorted(wait() for wait in [fork(race) for _ in range(4)]) == [0, 2, 2, 2]
    assert spent(path) == 10


@pytest.mark.parametrize("holder", ["stranger", "campaign"])
def test_ctrl_c_ends_a_wait_for_the_lock(holder, path, fork):
    meet = multiprocessing.get_context("fork").Barrier(2, timeout=30).wait

    def wait_for_the_lock():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        campaign = reopen(path)
        meet(), meet()
        ctrl_c = threading.main_thread().ident, signal.SIGINT
        threading.Timer(0.2, signal.pthread_kill, ctrl_c).start()
        with pytest.raises(KeyboardInterrupt):
            campaign.offer()
        meet(), meet()
        assert campaign.offer().id == 0

    create(path).close()
    child = fork(wait_for_the_lock)
    meet()
    with reopen(path) as other:
        with (
            stranger(path, "BEGIN IMMEDIATE") if holder == "stranger" else other._log.transaction()
        ):
            meet(), meet(10)
        meet()
    assert child() == 0


def test_macos_is_told_to_flush_the_drive(path):
    with create(path) as campaign:
        run = campaign._log._run
        assert (run("PRAGMA fullfsync"), run("PRAGMA synchronous")) == ([(1,)], [(2,)])
