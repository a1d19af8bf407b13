"""`runfit init`: a working folder for a user's own files."""

import glob
import itertools
import os
import re
import shlex
import textwrap
from pathlib import Path
from typing import Any

import click

from runfit import WORKFLOW
from runfit.errors import InputError, Question
from runfit.ingest.settings import ROLES

_CONFIG, _SNAKEFILE = Path("config.yaml"), Path("Snakefile")
_PROFILE = Path("profiles/default/config.yaml")
_STUB = Path(WORKFLOW).with_name("stub.smk").read_text(encoding="utf-8")

_DATE_ORDERS = ["day-first", "month-first", "year-first"]
_ROLE_HELP = {
    "score": "each run's score",
    "cause": "what ended the run",
    "player": "who played",
    "time": "when the run took place",
    "length": "each streak's length",
    "unfinished": "whether the streak was still going",
    "made": "whether each attempt succeeded",
    "session": "the playing session, which no streak crosses",
    "order": "the order of attempts",
    "level": "the level that was attempted",
    "tries": "the number of attempts, where --made is a count",
}
# The keys that init can write, in order.
_COMMENTS = {
    "name": "results go to results/NAME",
    "kind": "scores, streaks or attempts",
    "files": "paths or globs",
    "encoding": "",
    "separator": "",
    "sheet": "",
    "records": "",
    "time_format": "",
    "decimal": "",
    "date_order": "",
    "pattern": "its named groups are the columns",
    "header": "names for files that have no header",
    "columns": "role: column",
    "groups": "columns to compare",
    "where": "keep only such rows",
    "id": "rows that agree on these are one run",
    "better": "which scores are good",
    "recode": "labels to merge; the first pattern that matches wins",
    "censored": "runs that end with the player alive",
    "won": "runs that finished the game",
    "hits": "",
    "misses": "",
    "max_rejected": "raised to let the bad rows pass; better to mend them",
}
_EXAMPLES = {
    "scores": ["unit: points", "max_score: 1000000  # higher scores are impossible"],
    "streaks": ["zeros_recorded: true  # the list has one length per miss, zeros included"],
    "attempts": ["target_length: 10  # the streak whose chance is forecast"],
}


def _role_options(command: Any) -> Any:
    for role, meaning in reversed(_ROLE_HELP.items()):
        command = click.option(f"--{role}", metavar="COLUMN", help=f"Holds {meaning}.")(command)
    return command


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--name", help="The data set's name. By default the first file's.")
@click.option("--kind", type=click.Choice(list(ROLES)), help="What one row is.")
@_role_options
@click.option(
    "--group", "groups", multiple=True, metavar="COLUMN", help="Compare by it; repeatable."
)
@click.option("--won", multiple=True, metavar="COLUMN=VALUE", help="Marks a win; repeatable.")
@click.option("--censored", multiple=True, metavar="COLUMN=VALUE", help="Marks a quit; repeatable.")
@click.option("--better", type=click.Choice(["higher", "lower"]), help="Which scores are good.")
@click.option("--id", multiple=True, metavar="COLUMN", help="Identifies a row; repeatable.")
@click.option("--hit", "hits", multiple=True, help="A spelling of a success; repeatable.")
@click.option("--miss", "misses", multiple=True, help="A spelling of a failure; repeatable.")
@click.option("--header", metavar="A,B,C", help="Column names for files that have none.")
@click.option("--pattern", help="For free text, a regular expression with named groups.")
@click.option("--decimal", type=click.Choice([".", ","]), help="Settles numbers such as 1,234.")
@click.option("--date-order", type=click.Choice(_DATE_ORDERS), help="Settles 03/04/2011.")
@click.option("--time-format", help="unix, apple, ticks, filetime, spreadsheet or a layout.")
@click.option("--records", help="The array of a JSON document.")
@click.option("--sheet", help="The sheet of a workbook.")
@click.option("--separator", help="Overrides the separator of fields.")
@click.option("--encoding", help="Overrides the text encoding.")
@click.option("--force", is_flag=True, help="Replace config.yaml, keeping a copy of the old one.")
def init(files: tuple[str, ...], name: str | None, force: bool, **options: Any) -> None:
    """Write config.yaml, a Snakefile and a profile for FILES into this folder.

    What no option settles is guessed from the files. Without --force, nothing is overwritten.
    """
    from runfit.ingest.propose import propose
    from runfit.planning.config import load_config
    from runfit.planning.sources import expand

    try:
        _refuse_to_overwrite(force)
        paths = sorted({path for entry in files for path in expand(entry)})
        keys, notes = propose(paths, options.pop("kind"), **_settled(options))
        name = name or _name_after(paths)
        dataset = {"name": name, "files": _shorten(list(files)), **keys}
        load_config({"datasets": [dataset]})
    except Question as question:
        commands = "".join(f"\n  {_command(answer)}" for answer in question.answers)
        raise click.ClickException(f"{question.problem}\nRun one of:{commands}") from None
    except InputError as error:
        raise click.ClickException(_in_terms_of_options(str(error))) from None
    lines = [_line(key, dataset[key], note) for key, note in _COMMENTS.items() if key in dataset]
    profile = Path(WORKFLOW).with_name("profile.yaml").read_text(encoding="utf-8")
    contents = {_PROFILE: profile, _SNAKEFILE: _STUB, _CONFIG: _config_text(lines, dataset["kind"])}
    if _is_taken(_CONFIG):
        copies = (Path(f"config.yaml.{number}.old") for number in itertools.count(1))
        copy = _CONFIG.rename(next(path for path in copies if not _is_taken(path)))
        click.echo(f"Kept the old config as {copy}.")
    written = [path for path in contents if not _is_taken(path)]
    for path in written:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(contents[path])

    click.echo("Guessed from the files, where no option said otherwise:\n")
    click.echo(textwrap.indent("\n".join(lines), "  ") + "\n")
    for note in notes:
        click.echo(note)
    click.echo(f"Wrote {', '.join(map(str, reversed(written)))}.")
    click.echo("Check config.yaml, then run `snakemake`.")


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _refuse_to_overwrite(force: bool) -> None:
    if _is_taken(_CONFIG) and not force:
        raise InputError(
            f"{_CONFIG} already exists here, and init never overwrites unasked. Edit it, add "
            "--force, or run init in another folder."
        )
    is_stub = _SNAKEFILE.is_file() and _SNAKEFILE.read_bytes() == _STUB.encode()
    if _is_taken(_SNAKEFILE) and not (is_stub or (force and "runfit" in _SNAKEFILE.read_text())):
        raise InputError(
            f"{_SNAKEFILE} already exists here, and init never overwrites it. Move it away, or run "
            "init in another folder."
        )


def _settled(options: dict[str, Any]) -> dict[str, Any]:
    given: dict[str, Any] = {
        key: list(v) if isinstance(v, tuple) else v for key, v in options.items() if v
    }
    if "header" in given:
        given["header"] = [name.strip() for name in given["header"].split(",")]
    if "separator" in given:
        given["separator"] = given["separator"].replace("\\t", "\t")
        if len(given["separator"]) != 1:
            raise InputError("--separator takes one character, or \\t for a tab.")
    columns = {role: given.pop(role) for role in _ROLE_HELP if role in given}
    for key in given.keys() & {"won", "censored"}:
        given[key] = _condition(given[key])
    return {**given, "columns": columns}


def _condition(options: list[str]) -> dict[str, list[str | bool]]:
    """A column without a value is a flag."""
    condition: dict[str, list[str | bool]] = {}
    for column, equals, value in (option.partition("=") for option in options):
        condition.setdefault(column, []).append(value if equals else True)
    return condition


def _command(answer: dict[str, str]) -> str:
    """This command again, with the answer to a question."""
    context, words = click.get_current_context(), ["runfit", "init"]
    for parameter in context.command.params:
        value = (context.params | answer).get(parameter.name or "")
        flag = parameter.opts[:1] if isinstance(parameter, click.Option) else []
        for each in value if isinstance(value, tuple) else [value] if value else []:
            words += flag if each is True else [*flag, each]
    return shlex.join(words)


def _in_terms_of_options(message: str) -> str:
    def option(match: re.Match[str]) -> str:
        return f"`--{match[1].replace('_', '-')}{match[2].removeprefix(':')}`"

    keys = "time_format|separator|encoding|header|pattern"
    message = re.sub(rf"`({keys})((?::[^`]*)?)`", option, message)
    return message.replace(" in the config", "").replace("`files`", "the files")


def _name_after(paths: list[str]) -> str:
    from runfit.planning.config import load_config

    stem = Path(os.path.commonpath(map(os.path.abspath, paths))).name.partition(".")[0]
    name = re.sub(r"[^\w-]+", "_", stem).strip("_-")[:24]
    try:
        probe = {"name": name, "kind": "scores", "files": paths, "columns": {"score": "score"}}
        load_config({"datasets": [probe]})
    except InputError:  # empty, or one that runfit keeps for itself
        return "runs"
    return name


def _shorten(files: list[str]) -> list[str]:
    """A glob for many files that it matches exactly, which later exports then match too."""
    first = Path(files[0])
    pattern = str(Path(glob.escape(str(first.parent))) / f"*{glob.escape(''.join(first.suffixes))}")
    matches = set(map(Path, glob.glob(pattern)))  # noqa: PTH207 (may be absolute)
    exact = (
        len(files) > 3 and first.suffix not in ("", ".yaml") and matches == set(map(Path, files))
    )
    return [pattern] if exact else files


def _line(key: str, value: Any, comment: str) -> str:
    import yaml

    # A one-element list in flow style quotes whatever needs it, and keeps to one line.
    flow = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=2**30
    )
    return f"{key}: {flow.strip()[1:-1]}" + (f"  # {comment}" if comment else "")


def _config_text(lines: list[str], kind: str) -> str:
    examples = _EXAMPLES[kind]
    if not any(line.startswith("where:") for line in lines):
        examples = [_line("where", {"column": "value"}, _COMMENTS["where"]), *examples]
    body = textwrap.indent("\n".join([*lines, *(f"# {line}" for line in examples)]), " " * 4)
    return (
        "# Written by `runfit init`. Check its guesses, then run `snakemake`.\n"
        f"datasets:\n  - {body.lstrip()}\n"
    )
