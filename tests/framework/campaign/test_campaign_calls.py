"""A call means what its caller meant, or is refused."""

import inspect
import json
import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from helpers import ROOT
from incentive_arena import Campaign, InputError

ARMS = {"tea": [1.0, 0.0], "jam": [0.6, 0.8], "rye": [0.1, 0.2]}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "launch.db"


@pytest.fixture
def campaign(path):
    with Campaign.create(path, "bonus-menu", arms=ARMS, budget=50) as campaign:
        yield campaign


def details(path, kind, name):
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT details FROM events WHERE kind = ?", [kind])
        return [json.loads(text)[name] for (text,) in rows]


IN_STOCK = {"tea": True, "jam": False, "rye": np.True_}


@pytest.mark.parametrize("available", [IN_STOCK, pd.Series(IN_STOCK), pd.Series(["tea", "rye"])])
def test_an_arm_marked_false_is_not_paid_for(available, campaign):
    ticket = campaign.offer(available)
    assert "tea" in ticket.payments
    assert "jam" not in ticket.payments
    with pytest.raises(InputError, match="not available"):
        campaign.report(ticket.id, "jam", 1.0)


def test_a_change_marked_false_is_not_declared(path):
    Campaign.create(path, "bonus-menu", arms=ARMS, changes={"delay": False, "people": True}).close()
    assert details(path, "start", "changes") == [["people"]]


def test_labelled_features_go_by_their_labels(path):
    arms = {"tea": pd.Series({"sweet": 1, "hot": 2}), "jam": pd.Series({"hot": 4, "sweet": 3})}
    Campaign.create(path, "bonus-menu", arms=arms).close()
    with Campaign.open(path) as campaign:
        campaign.add_arm("rye", pd.Series({"hot": 6, "sweet": 5}))
        campaign.add_arm("figs", {"hot": 8, "sweet": 7})
        campaign.add_arm("nuts", [9, 10])
        with pytest.raises(InputError, match=r"must have the labels \['sweet', 'hot'\]"):
            campaign.add_arm("ham", pd.Series({"hot": 1, "salty": 1}))
    assert details(path, "add", "features") == [[1, 2], [3, 4], [5, 6], [7, 8], [9, 10]]


def test_labels_may_be_positions(campaign, path):
    campaign.add_arm("figs", pd.Series([0.2, 0.1], index=[1, 0]))
    assert details(path, "add", "features")[-1] == [0.1, 0.2]


UNCLEAR_CALLS = {
    "got 3 for 'tea'": lambda c: c.offer({"tea": 3, "jam": 0}),
    "got 'no' for 'jam'": lambda c: c.offer({"tea": True, "jam": "no"}),
    "same label twice": lambda c: c.offer(pd.Series([True, False], index=["tea", "tea"])),
    "a collection of arm ids": lambda c: c.offer(pd.DataFrame([IN_STOCK])),
    "no names .* features of 'figs'": lambda c: c.add_arm("figs", pd.Series({"b": 1, "a": 0})),
    "no names .* the signal": lambda c: c.offer(signal=pd.Series({"b": 1, "a": 0})),
    "no names .* the feedback": lambda c: c.report(0, "tea", 1, feedback=[pd.Series({"b": 1})]),
    "features of 'a' must be numeric": lambda c: c.add_arm("a", np.ma.array([1, 2], mask=[0, 1])),
    "features of 'b' must be numeric": lambda c: c.add_arm("b", np.array([1, "2"], object)),
    "reward must be numeric": lambda c: c.report(0, "tea", np.datetime64("2026-01-01")),
}


@pytest.mark.parametrize("message", UNCLEAR_CALLS)
def test_an_unclear_call_is_refused(message, campaign):
    campaign.offer()
    with pytest.raises(InputError, match=message):
        UNCLEAR_CALLS[message](campaign)


def test_arguments_have_the_names_that_the_manual_gives(campaign):
    table = (ROOT / "docs" / "campaign.md").read_text().split("## Calls")[1].split("\n## ")[0]
    calls = re.findall(r"`(\w+)\((\w[\w, ]*)(?:=None)?\)`", table)
    assert {"report", "cancel", "add_arm", "withdraw_arm"} <= dict(calls).keys()
    for name, arguments in calls:
        inspect.signature(getattr(campaign, name)).bind(**dict.fromkeys(arguments.split(", ")))
    ticket = campaign.offer()
    assert campaign.report(id=ticket.id, arm="tea", reward=1) == ticket.payments["tea"]


@pytest.mark.parametrize("name", ["budget", "price", "horizon", "mechanism", "spent", "arms"])
def test_setting_a_term_is_an_error(name, campaign):
    with pytest.raises(AttributeError, match=name):
        setattr(campaign, name, 1)
    assert campaign.budget == 50
