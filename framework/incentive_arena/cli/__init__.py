"""The `arena` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import sys
import warnings
from collections import Counter
from typing import Any

import click

from incentive_arena.cli import authoring, inspecting, running, tuning
from incentive_arena.cli.terminal import say
from incentive_arena.errors import ArenaWarning, InputError, RunError
from incentive_arena.registry.kinds import COMMAND
from incentive_arena.registry.loading import DISTRIBUTION
from incentive_arena.registry.registry import Registry


class _Arena(click.Group):
    """Adds the commands that plugins register, and gives every error one line and an exit code."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Output sent to a file would otherwise take the locale's encoding, which lacks most names.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        atexit.register(gc.freeze)  # a last collection of garbage would only delay the exit
        return super().main(*args, **kwargs)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(command, ctx, rest)
        return name, command, rest

    def list_commands(self, ctx: click.Context) -> list[str]:
        # Help loads no third-party code; `arena list` shows those plugins' commands.
        self._add_registered(Registry.load(third_party=False))
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            self._add_registered(Registry.load(third_party=False))
        if cmd_name not in self.commands:
            registry = Registry.load()
            if any(entry.name.endswith(f"/{cmd_name}") for entry in registry.entries(COMMAND)):
                registry.resolve(COMMAND, cmd_name)  # raises, naming both claims
            self._add_registered(registry)
        return super().get_command(ctx, cmd_name)

    def _add_registered(self, registry: Registry) -> None:
        for entry in registry.entries(COMMAND):
            self.commands.setdefault(entry.name, entry.instance)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", ArenaWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except click.BadParameter as error:
                _fail(error.format_message(), 2)
            except InputError as error:
                _fail(str(error), 2)
            except RunError as error:
                _fail(str(error), 1)
            except BrokenPipeError:
                raise  # click ends quietly when a reader such as `head` has had enough
            except OSError as error:
                _fail(str(error), 2)
            except KeyboardInterrupt:
                _fail("interrupted; the same command resumes from the runs that were stored", 130)


def _refuse_repeats(command: click.Command, parent: click.Context, args: list[str]) -> None:
    """Given `--budget 1 --budget 5`, click would drop the first in silence."""
    # Resilient, since the command itself will report any other fault.
    settings: dict[str, Any] = {**command.context_settings, "resilient_parsing": True}
    context = click.Context(command, parent, **settings)
    _, rest, given = command.make_parser(context).parse_args(list(args))
    for option, times in Counter(given).items():
        single = isinstance(option, click.Option) and not (
            option.multiple or option.count or option.is_flag
        )
        if single and times > 1:
            raise InputError(f"{option.opts[0]} takes one value, but is given {times} times")
    if (
        isinstance(command, click.Group)
        and rest
        and (inner := command.get_command(context, rest[0]))
    ):
        _refuse_repeats(inner, context, rest[1:])


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"warning: {message}", err=True)


def _fail(message: str, code: int) -> None:
    say(f"error: {message}", err=True)
    sys.exit(code)


@click.group(
    cls=_Arena,
    commands=[*running.COMMANDS, tuning.tune, *authoring.COMMANDS, *inspecting.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name=DISTRIBUTION)
def main() -> None:
    """Compare payment rules for incentivized exploration, on regret and compensation.

    A mechanism or scenario is NAME or NAME:key=value,key=value. `arena list` shows them all.
    """
