"""Boards that are published side by side."""

import pytest
from click.testing import CliRunner

from arena_leaderboard.commands.publish import publish_command
from arena_leaderboard.links import Link, links_from
from boards import board
from incentive_arena import InputError


def test_a_link_leads_from_the_folder_of_the_board_that_holds_it(tmp_path):
    folders = {"a: first: of all": tmp_path / "a b#", "top": tmp_path, "c": f"{tmp_path}/c/"}
    assert links_from(tmp_path / "c", folders) == [
        Link("a", "first: of all", "../a%20b%23/"),
        Link("top", "", "../"),
        Link("c", "", ""),
    ]


@pytest.mark.parametrize("folders", [{"a": ""}, {"": "a"}, {"a": "https://example.org/a"}])
def test_a_link_needs_a_name_and_a_folder(tmp_path, folders):
    with pytest.raises(InputError, match="needs"):
        links_from(tmp_path, folders)


def test_publishing_the_outer_board_leaves_the_inner_one_alone(tmp_path, monkeypatch):
    def published(to, price):
        links = ["--link", "inner: <b>read *this*=top/inner", "--link", "outer=top"]
        done = CliRunner().invoke(publish_command, ["a.json", "--to", to, "--price", price, *links])
        assert done.exit_code == 0, done.output
        inner = (tmp_path / "top/inner").rglob("*.*")
        return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in inner}

    monkeypatch.chdir(tmp_path)
    board().save("a.json")
    before = published("top/inner", "1")
    assert published("top", "2") == published("top", "3") == before
    assert (tmp_path / "top/leaderboard.md").read_text().splitlines()[2:4] == [
        r"- [inner](inner/leaderboard.md): &lt;b&gt;read \*this\*",
        "- **outer** (this board)",
    ]
    assert "<b>read" not in (tmp_path / "top/index.html").read_text()
