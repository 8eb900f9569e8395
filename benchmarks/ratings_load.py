"""Time and peak memory of a whole `arena compare` on ten million generated ratings.

    python benchmarks/ratings_load.py [--rows N] [SHAPE]...

Exits 1 if a shape takes more than 15 seconds or 2 GB. Needs Linux or macOS.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import attrs
import click
import numpy as np

MOST_SECONDS = 15
MOST_BYTES = 2e9


@attrs.frozen
class Shape:
    people: int
    items: int
    """Both for ten million rows."""
    text_ids: bool = False
    decimal_comma: bool = False
    half_stars: bool = True


SHAPES = {
    "films": Shape(70_000, 10_000),
    "spreadsheet": Shape(70_000, 10_000, text_ids=True, decimal_comma=True),
    "continuous": Shape(70_000, 10_000, decimal_comma=True, half_stars=False),
    "many-people": Shape(2_000_000, 100),
    "wide": Shape(2_000_000, 1_000_000, text_ids=True),
}


def write_ratings(path: Path, shape: Shape, rows: int) -> None:
    """Ratings from two hidden factors, with a long tail of seldom-rated items."""
    import duckdb

    rng = np.random.default_rng(0)
    people = max(100, shape.people * rows // 10**7)
    user = rng.integers(people, size=rows)
    item = (shape.items * rng.random(rows) ** 4).astype(np.int64)
    liking = rng.normal(scale=0.7, size=rows)
    for _ in range(2):
        liking += 0.6 * rng.normal(size=people)[user] * rng.normal(size=shape.items)[item]
    stars = np.clip(np.rint(2 * (3.5 + liking)) / 2, 0.5, 5)
    columns = {
        "u": user,
        "i": item,
        "r": stars if shape.half_stars else liking,
        "timestamp": rng.integers(10**9, 2 * 10**9, size=rows),
    }
    duckdb.register("ratings", columns)
    ids = "'customer-' || u userId, 'product-' || i" if shape.text_ids else "u userId, i"
    rating = "replace(r::VARCHAR, '.', ',')" if shape.decimal_comma else "r"
    dialect = r"sep ';', new_line '\r\n'" if shape.decimal_comma else "sep ','"
    table = f"SELECT {ids} movieId, {rating} rating, timestamp FROM ratings"
    duckdb.execute(f"COPY ({table}) TO $path ({dialect})", {"path": str(path)})


def generate(path: Path, shape: Shape, rows: int) -> None:
    # In a process of its own, since a child's peak starts from its parent's.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(write_ratings, (path, shape, rows))


def measure(*arguments: str) -> tuple[float, float, int]:
    """Seconds, CPU seconds and peak bytes of `arena compare` with these arguments."""
    command = [sys.executable, "-m", "incentive_arena", "compare", *arguments]
    command += ["--jobs=1", "--no-cache"]
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise click.ClickException("arena compare failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, usage.ru_utime + usage.ru_stime, peak


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(SHAPES)))
@click.option("--rows", default=10**7, type=click.IntRange(10_000), help="Ratings in each file.")
def main(names: tuple[str, ...], rows: int) -> None:
    missed = False
    for name in names or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{name}.csv")
            generate(path, SHAPES[name], rows)
            scenario = f"--scenario=ratings:file={path}"
            seconds, cpu, peak = measure("no-compensation", scenario, "--horizon=10")
            click.echo(
                f"{name:12} {path.stat().st_size / 1e6:4.0f} MB file  "
                f"{seconds:5.1f} s  {cpu:5.1f} CPU s  {peak / 1e9:.2f} GB peak"
            )
        missed |= seconds > MOST_SECONDS or peak > MOST_BYTES
    sys.exit(missed)


if __name__ == "__main__":
    main()
