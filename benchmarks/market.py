"""Time and peak memory of a market of 100,000 customers and 1,000 items.

    python benchmarks/market.py [--visits N] [--seeds N]

It generates three million ratings, and measures a whole `arena compare launch-bonus`: with ten
visits, which is the reading and fitting, and in full. Exits 1 above 2 GB. Needs Linux or macOS.
"""

import sys
import tempfile
from pathlib import Path

import click
from ratings_load import MOST_BYTES, Shape, generate, measure

CUSTOMERS, ITEMS, RATINGS = 100_000, 1000, 3_000_000


@click.command(help=__doc__)
@click.option("--visits", default=100_000, show_default=True)
@click.option("--seeds", default=8, show_default=True)
def main(visits: int, seeds: int) -> None:
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ratings.csv")
        generate(path, Shape(-(-CUSTOMERS * 10**7 // RATINGS), ITEMS), RATINGS)
        command = "launch-bonus", f"--scenario=market:file={path},items={ITEMS}", f"--seeds={seeds}"
        for horizon in (10, visits):
            seconds, cpu, peak = measure(*command, f"--horizon={horizon}")
            click.echo(
                f"{seeds} x {horizon:>9,} visits  {seconds:5.1f} s  {cpu:5.1f} CPU s  "
                f"{peak / 1e9:.2f} GB peak"
            )
            peaks.append(peak)
    sys.exit(max(peaks) > MOST_BYTES)


if __name__ == "__main__":
    main()
