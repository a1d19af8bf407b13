"""The `runfit` command."""

import sys

import click

from runfit.errors import InputError
from runfit.history import rerun as unattended
from runfit.initialise import init


@click.group()
@click.version_option(package_name="runfit")
def commands() -> None:
    """Fits, tests and reports for game scores and success streaks."""


commands.add_command(init)


@commands.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def rerun(options: tuple[str, ...]) -> None:
    """Build this folder's results unattended, and publish them as a snapshot.

    OPTIONS pass through to Snakemake. The exit status is 0 on success, 75 if another run is at
    work, and otherwise 1.
    """
    passed = list(options)
    if passed:
        from snakemake.cli import get_argument_parser

        parsed = get_argument_parser().parse_args(passed)
        if parsed.directory:
            raise InputError(f"Run `runfit rerun` inside {parsed.directory}, without --directory.")
        if parsed.dryrun:
            sys.exit(unattended.snakemake(passed))
    sys.exit(unattended.rerun(passed))


def main() -> None:
    try:
        commands()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
