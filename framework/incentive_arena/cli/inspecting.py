"""The commands that show what is there."""

from pathlib import Path
from typing import Any

import click
lazy from tabulate import tabulate

from incentive_arena.cli import options
from incentive_arena.cli.terminal import say
from incentive_arena.protocol.parameters import parameter_fields, summary
from incentive_arena.registry.kinds import COMMAND, FORMAT, KINDS, SUITE, Kind
from incentive_arena.registry.registry import Named, Registry
from incentive_arena.registry.specs import differences, format_spec
lazy from incentive_arena.store.database import Store


@click.command("list")
@options.plugins
def list_registered(plugins: tuple[Path, ...]) -> None:
    """Show what is registered, its parameters, and where it came from."""
    registry = Registry.load(plugins)
    for kind in KINDS:
        click.secho(f"{kind.noun.capitalize()}s", bold=True, underline=True)
        explained: dict[type, tuple[str, dict[str, Any]]] = {}
        for entry in registry.entries(kind):
            track = (
                []
                if not hasattr(entry.instance, "sees_user")
                else ["no-gap track" if entry.instance.sees_user else "gap track"]
            )
            track = ["advice track"] if getattr(entry.instance, "advises", False) else track
            about = ", ".join([str(entry.provider), *track])
            click.echo(f"  {click.style(entry.name, bold=True)}  ({about})")
            for line in filter(None, _lines(registry, kind, entry, explained)):
                say(f"      {line}".rstrip())
        click.echo()
    if registry.broken:
        click.secho("Broken plugins", bold=True, underline=True)
    for provider, fault in registry.broken:
        say(f"  {provider}: {fault}")


def _lines(
    registry: Registry,
    kind: Kind[Any],
    entry: Named[Any],
    explained: dict[type, tuple[str, dict[str, Any]]],
) -> list[str]:
    thing = entry.instance
    if kind is FORMAT:
        return []
    if kind is COMMAND:
        return [thing.get_short_help_str(90)]
    if kind is SUITE:
        contents = f"version {thing.version}, {thing.seeds} seeds: {' '.join(thing.members)}"
        return [thing.description, *click.wrap_text(contents, 94).splitlines()]
    values = registry.parameters(thing)
    first, defaults = explained.setdefault(type(thing), (entry.name, values))
    if first != entry.name and values:  # a preset: its parameters have been explained above
        return [summary(thing), f"= {format_spec(first, differences(values, defaults))}"]
    fields = parameter_fields(thing)
    settings = {name: format_spec("", {name: values[name]})[1:] for name in fields}
    width = max(map(len, settings.values()), default=0)
    helps = (
        f"{settings[name]:{width}}  {f.metadata.get('help', '')}" for name, f in fields.items()
    )
    return [summary(thing), *helps]


@click.group(invoke_without_command=True)
@click.pass_context
def store(context: click.Context) -> None:
    """Show the stored runs, or clear them. ARENA_CACHE_DIR moves the store."""
    if context.invoked_subcommand:
        return

    runs = Store()
    rows = runs.contents()
    size = runs.path.stat().st_size if rows else 0
    click.echo(f"{runs.path}: {sum(row[2] for row in rows):,} runs, {size / 1e6:.1f} MB")
    if rows:
        click.echo(tabulate(rows, ["mechanism", "scenario", "runs"], disable_numparse=[0, 1]))


@store.command()
def clear() -> None:
    """Delete every stored run."""

    runs = Store()
    runs.clear()
    click.echo(f"cleared {runs.path}")


COMMANDS = [list_registered, store]
