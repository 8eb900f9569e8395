"""The site: a page that holds its own style and script, and the parts that it loads on request.

Every table is rendered here, once for each price on a grid.
"""

import functools
import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from arena_leaderboard import board, rerun, wording
from arena_leaderboard.links import Link
from arena_leaderboard.site import charts, downloads, parts, sentences, views
from arena_leaderboard.site.rules import Rules, place_in_paper
from incentive_arena import Results


def files(
    results: Results, links: Sequence[Link], manual: str | None, front: str | None
) -> dict[str, str]:
    """The page, its parts, and what it offers for download, by name."""
    rules = Rules.of(results)
    every = views.at_each_price(results, rules)
    at_prices = [view for view in every if not view.has_every_setting]
    (published,) = (view for view in at_prices if view.everything is results)
    offered = {
        view.price: downloads.files(view.everything, links, with_figure=view is published)
        for view in at_prices
    }
    places = {standing.mechanism: i for i, standing in enumerate(results.ranking)}
    mechanisms = sorted(results.mechanisms, key=lambda info: places.get(info.name, len(places)))
    context = {
        "results": results,
        "rules": rules,
        "published": published,
        "infos": {info.name: info for info in mechanisms},
        "ids": {info.name: i for i, info in enumerate(mechanisms)},
        "outdated": rerun.outdated(results),
        "charts": charts.data(results, published.results, mechanisms),
        "glossary": _glossary(results),
        "downloads": offered,
    }
    slots = _templates().get_template("view.html")
    scripts = parts.scripts(
        {view.name: slots.render(context, view=view) for view in every}
        | charts.curves(results, mechanisms)
        | downloads.packed(offered)
    )
    page = _templates().get_template("page.html")
    around = {"links": links, "manual": manual, "front": front, "edition": parts.edition(scripts)}
    html = page.render(context | around, views=at_prices, ranked=places)
    return offered[published.price] | scripts | {"index.html": html}


def front_page(links: Sequence[Link], boards: Mapping[str, Results], manual: str | None) -> str:
    among_rules = {name: Rules.of(results).only(results) for name, results in boards.items()}
    page = _templates().get_template("front.html")
    return page.render(links=links, boards=among_rules, manual=manual)


def _glossary(results: Results) -> dict[str, Any]:
    """The words of the family that all the scenarios belong to, if it is a built-in one."""
    known = tomllib.loads(resources.read_text(__name__, "glossary.toml", encoding="utf-8"))
    family, *others = {(each.spec or "").partition(":")[0] for each in results.scenarios}
    return {"scenarios": "", "axes": {}} | ({} if others else known.get(family, {}))


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: wording.visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {
        "board": board,
        "wording": wording,
        "sentences": sentences,
        "place_in_paper": place_in_paper,
        "shading": views.shading,
        "breakable": _breakable,
    }
    return environment


def _breakable(name: str) -> Markup:
    """Lets a narrow column wrap a name between its parameters."""
    return Markup("<wbr>").join(re.split(r"(?<=[:,])", name))
