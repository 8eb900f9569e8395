"""A campaign's file outlives its process, its mechanism's code and this release."""

import contextlib
import json
import multiprocessing
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import ROOT, flat_pay_plugin
from incentive_arena import ArenaWarning, Campaign, CompensationPolicy, InputError, Offer

ARMS = {"tea": [1.0, 0.0], "jam": [0.6, 0.8], "nuts": [0.0, 0.5]}
FIRST_COLUMNS = """seq, time, kind, ticket, arm, amount, reward, details, available, budget,
    checksum, spent, held, unspent, open, amounts"""
SERVER = """
import sys
from incentive_arena import Campaign

with Campaign.open(sys.argv[1]) as campaign:
    print("ready", flush=True)
    input()
    while True:
        ticket = campaign.offer()
        print("offer", ticket.id, max(ticket.payments.values(), default=0), flush=True)
        print("report", ticket.id, campaign.report(ticket.id, "jam", ticket.id % 3), flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "launch #1?.db"


def sql(path, statements):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return [database.execute(each).fetchall() for each in statements.split(";")][-1]


def test_two_processes_share_a_file_and_survive_being_killed(path):
    Campaign.create(path, "lints-infogap", arms=ARMS, budget=20.0).close()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    servers = [subprocess.Popen([sys.executable, "-c", SERVER, path], **pipes) for _ in range(2)]
    said = []
    try:
        assert [server.stdout.readline() for server in servers] == ["ready\n"] * 2
        for server in servers:
            print(file=server.stdin, flush=True)

        def kill_in_full_flow(server):
            said.extend([server.stdout.readline() for _ in range(40)])
            server.kill()
            said.extend(server.stdout)

        with ThreadPoolExecutor(2) as threads:
            list(threads.map(kill_in_full_flow, servers))
    finally:
        for server in servers:
            server.kill()
            server.communicate()

    acknowledged = [(k, int(t), float(x)) for k, t, x in (s.split() for s in said if "\n" in s)]
    with Campaign.open(path) as campaign:
        logged = sql(path, "SELECT kind, ticket, amount FROM events WHERE ticket IS NOT NULL")
        assert 80 <= len(set(acknowledged)) == len(acknowledged) >= len(logged) - 2
        assert set(acknowledged) <= set(logged)
        paid = sum(amount for kind, _, amount in logged if kind == "report")
        assert 0 < campaign.spent == pytest.approx(paid, rel=1e-12)
        assert campaign.offer().id == sum(kind == "offer" for kind, _, _ in logged)


def test_threads_cannot_pass_the_budget(path):
    spec = "explore-then-commit:payment=1"
    with Campaign.create(path, spec, arms=ARMS, budget=10.5) as one, Campaign.open(path) as two:

        def serve(campaign):
            ticket = campaign.offer()
            return ticket.id, campaign.report(ticket.id, next(iter(ticket.payments), "tea"), 1.0)

        with ThreadPoolExecutor(4) as threads:
            served = dict(threads.map(serve, [one, two] * 12))
        assert [served[t] for t in range(24)] == pytest.approx([1] * 10 + [0.5] + [0] * 13)
        assert one.spent == two.spent <= 10.5


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_copy_is_refused(path):
    def in_child():
        with pytest.raises(InputError, match="cannot cross a fork"):
            campaign.offer()

    with Campaign.create(path, "bonus-menu", arms=ARMS) as campaign:
        child = multiprocessing.get_context("fork").Process(target=in_child)
        child.start()
        child.join()
        assert (child.exitcode, campaign.offer().id) == (0, 0)


def test_changed_code_pays_old_promises_and_offers_nothing_until_accepted(path, tmp_path):
    plugin = tmp_path / "flat.py"
    plugin.write_text(flat_pay_plugin(pay="0.25"))
    with Campaign.create(path, "flat", arms=ARMS, budget=1.0, plugins=[plugin]) as campaign:
        campaign.report(campaign.offer().id, "tea", 1.0)
        ticket = campaign.offer()
    with pytest.raises(InputError, match=r"unknown mechanism 'flat'.*plugins="):
        Campaign.open(path)

    plugin.write_text(flat_pay_plugin(pay="0.75"))
    with pytest.warns(ArenaWarning, match="no longer makes the offer of ticket 0"):
        campaign = Campaign.open(path, plugins=[plugin])
    with campaign:
        assert campaign.report(ticket.id, "jam", 1.0) == 0.25
        with pytest.raises(InputError, match=r"Campaign.open\(path, mechanism='flat'\)"):
            campaign.offer()
    for _ in range(2):
        Campaign.open(path, mechanism="flat", plugins=[plugin]).close()
    assert sql(path, "SELECT count(*) FROM events WHERE kind = 'start'") == [(2,)]
    with Campaign.open(path, plugins=[plugin]) as campaign:
        assert campaign.spent == 0.5
        assert campaign.offer().payments == pytest.approx(dict.fromkeys(ARMS, 0.5))


def test_another_mechanism_takes_over_with_all_that_was_learnt(path, tmp_path):
    def next_offer(campaign, arms):
        for arm in arms:
            campaign.report(campaign.offer().id, arm, 0.3)
        return campaign.offer().payments

    with Campaign.create(tmp_path / "other.db", "bonus-menu", arms=ARMS) as throughout:
        expected = next_offer(throughout, ["tea", "tea", "nuts"])
    with Campaign.create(path, "explore-then-commit", arms=ARMS) as campaign:
        next_offer(campaign, ["tea", "tea"])
        Campaign.open(path, mechanism="bonus-menu").close()
        campaign.report(2, "nuts", 0.3)
        assert campaign.offer().payments == expected
        campaign.offer()
        with pytest.raises(InputError, match="late outcomes"):
            Campaign.open(path, mechanism="bonus-menu-tuned")


def test_an_instance_of_an_unregistered_class_is_given_again(path):
    class Mine(CompensationPolicy):
        def offer(self, round):
            return Offer.single(1, round.t + 1.0)

    with Campaign.create(path, Mine(), arms=ARMS) as campaign:
        campaign.report(campaign.offer().id, "jam", 0.0)
    with pytest.raises(InputError, match="mechanism="):
        Campaign.open(path)
    with Campaign.open(path, mechanism=Mine()) as campaign:
        assert campaign.offer().payments == {"jam": 2.0}


@pytest.mark.parametrize("suffix", ["", "-wal"])
def test_create_replaces_nothing(path, suffix):
    precious = path.with_name(path.name + suffix)
    precious.write_text("precious")
    with pytest.raises(InputError, match="exists already"):
        Campaign.create(path, "bonus-menu", arms=ARMS)
    assert [file.read_text() for file in path.parent.iterdir()] == ["precious"]


def test_open_refuses_other_files_and_leaves_them_alone(path):
    def refused(message):
        before = {file: file.read_bytes() for file in path.parent.iterdir()}
        with pytest.raises(InputError, match=message):
            Campaign.open(path)
        assert {file: file.read_bytes() for file in path.parent.iterdir()} == before
        path.unlink(missing_ok=True)

    refused("no such file")
    path.write_text("arm,mean\n" * 100)
    refused("not a database")
    sql(path, "CREATE TABLE events (x)")
    refused("is not a campaign")
    Campaign.create(path, "bonus-menu", arms=ARMS).close()
    sql(path, "PRAGMA user_version = 3")
    refused("format version 3")


def require_append_only(path):
    columns = "time, kind, ticket, spent, held, unspent, open"
    for change in [
        "DELETE FROM events",
        "DELETE FROM menus",
        "UPDATE events SET spent = 0",
        "REPLACE INTO events SELECT * FROM events WHERE seq = 1",
        f"REPLACE INTO events ({columns}) SELECT {columns} FROM events WHERE kind = 'offer'",
        f"REPLACE INTO events ({columns}) SELECT {columns} FROM events WHERE kind = 'report'",
        "INSERT OR REPLACE INTO menus SELECT ticket, x'00', NULL FROM menus",
    ]:
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            sql(path, change)


def test_the_log_is_append_only(path):
    with Campaign.create(path, "bonus-menu", arms=ARMS) as campaign:
        campaign.report(campaign.offer().id, "tea", 1.0)
    require_append_only(path)


@pytest.fixture
def released(tmp_path):
    """Logs that 0.2.0 wrote. `expected.json` has what it said of each, and its next offer."""
    return shutil.copytree(ROOT / "tests" / "released" / "campaigns", tmp_path / "released")


@pytest.mark.parametrize("name", ["handed-over.db", "unmerged.db", "flagships.db"])
def test_a_released_log_opens_whole_and_goes_on(name, released, tmp_path):
    path, said = released / name, json.loads((released / "expected.json").read_text())[name]
    everything = f"SELECT {FIRST_COLUMNS} FROM events LEFT JOIN menus USING (ticket) ORDER BY seq"
    before = sql(shutil.copytree(released, tmp_path / "untouched") / name, everything)
    is_old = name == "flagships.db"  # trial-auction and then launch-bonus, both of version 1
    warns = pytest.warns(ArenaWarning, match="ran version 1 of launch-bonus")
    with warns if is_old else contextlib.nullcontext(), Campaign.open(path) as campaign:
        assert sql(shutil.copy(path, tmp_path / "alone.db"), everything) == before
        for fact in ("spent", "held", "left", "arms"):
            assert getattr(campaign, fact) == said[fact]
        tickets = campaign.open_tickets()
        assert {str(ticket.id): ticket.payments for ticket in tickets} == said["open"]
        if is_old:
            Campaign.open(path, mechanism="launch-bonus").close()
        ticket = campaign.offer()
        assert [ticket.id, pytest.approx(ticket.payments)] == said["next"]
        arm, promised = max(tickets[-1].payments.items())
        assert campaign.report(tickets[-1].id, arm, 0.5) == promised
    with Campaign.open(path) as campaign:
        assert campaign.spent == said["spent"] + promised


def test_a_released_log_can_be_handed_to_todays_flagship(released):
    with Campaign.open(released / "flagships.db", mechanism="trial-auction") as campaign:
        assert campaign.report(9, "nuts", 0.5) == 0.5
        assert campaign.offer().id == 10


def test_a_released_log_becomes_append_only(released):
    Campaign.open(released / "handed-over.db").close()
    require_append_only(released / "handed-over.db")


def test_a_read_only_log_can_be_read(released):
    (path := released / "handed-over.db").chmod(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("root may write to any file")
    with Campaign.open(path) as campaign:
        assert campaign.arms == ["tea", "jam", "figs"]


def test_a_log_of_the_first_format_opens(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript((ROOT / "tests" / "campaign_v1.sql").read_text())
    with Campaign.open(path) as campaign:
        assert campaign.arms == ["jam", "nuts", "figs"]
        assert campaign.report(2, "figs", 0.1) == pytest.approx(1.188828)
        assert campaign.spent == pytest.approx(0.979853 + 1.188828)
        assert campaign.offer().id == 3
