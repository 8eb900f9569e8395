"""The site: one page that holds its own style, script and data.

Every table is rendered here, once for each price on a grid, so the script computes no statistic.
"""

import functools
import re
from collections.abc import Sequence

import jinja2
from markupsafe import Markup

from arena_leaderboard import board, rerun, wording
from arena_leaderboard.links import Link
from arena_leaderboard.site import charts, downloads, views
from incentive_arena import Results


def files(results: Results, links: Sequence[Link]) -> dict[str, str]:
    """The page and what it offers for download, by name."""
    at_prices = views.at_each_price(results)
    (published,) = (view for view in at_prices if view.results is results)
    offered = {
        view.price: downloads.files(view.results, links, with_figure=view is published)
        for view in at_prices
    }
    places = {standing.mechanism: i for i, standing in enumerate(results.ranking)}
    mechanisms = sorted(results.mechanisms, key=lambda info: places.get(info.name, len(places)))
    page = _template().render(
        results=results,
        views=at_prices,
        published=published,
        links=links,
        infos={info.name: info for info in mechanisms},
        ids={info.name: i for i, info in enumerate(mechanisms)},
        ranked=places,
        outdated=rerun.outdated(results),
        charts=charts.data(results, mechanisms),
        downloads=offered,
        archive=downloads.ARCHIVE,
    )
    archive = downloads.archive(offered)
    return offered[published.price] | {downloads.ARCHIVE: archive, "index.html": page}


@functools.cache
def _template() -> jinja2.Template:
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
        "shading": views.shading,
        "winners": views.winners,
        "breakable": _breakable,
    }
    return environment.get_template("page.html")


def _breakable(name: str) -> Markup:
    """Lets a narrow column wrap a name between its parameters."""
    return Markup("<wbr>").join(re.split(r"(?<=[:,])", name))
