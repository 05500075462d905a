"""The flags of a command, made from the options that its call of the API declares."""

from collections.abc import Callable, Container, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import click

from rulegen.errors import Mention
from rulegen.keywords import Checked, Declaration, declarations
from rulegen.model import Kind

_Command = Callable[..., Any]

table_option = click.option("--table", metavar="NAME", help="With --db, the table or view, as NAME or SCHEMA.NAME.")


def flags_of(group: type[Checked], *, without: Container[str] = ()) -> Callable[[_Command], _Command]:
    """Add a flag for each option. Those that were given arrive together, as the keywords `options`."""
    chosen = [each for each in declarations(group) if each[0] not in without]

    def add(command: _Command) -> _Command:
        @wraps(command)
        def with_options(**arguments: Any) -> Any:
            given = {name: arguments.pop(name) for name, _, _ in chosen}
            return command(
                **arguments, options={name: value for name, value in given.items() if value not in (None, ())}
            )

        for name, default, declaration in reversed(chosen):
            click.option(Mention(name).flag, name, **_settings(name, default, declaration))(with_options)
        return with_options

    return add


def table_among(data: str | None, table: str | None, options: Mapping[str, Any]) -> str:
    """Return the table of a command that takes either DATA, or --db with --table."""
    if (data is None) != ("db" in options):
        raise click.UsageError("Give either DATA, a file, or --db URL with --table NAME.")
    if (table is None) == ("db" in options):
        raise click.UsageError("--db and --table go together.")
    if data is not None and "://" in data and not Path(data).exists():
        raise click.UsageError("DATA is a file. For a database, give --db URL with --table NAME.")
    return str(table if data is None else data)


def _settings(name: str, default: object, declaration: Declaration) -> dict[str, Any]:
    if default is False:
        return {"is_flag": True, "default": None, "help": declaration.help}
    repeats, choices = declaration.repeats or name in ("types", "ordered"), declaration.choices
    shown_default = "" if default in (None, ()) else f"  [default: {default}]"
    kind: Any = int if declaration.least is not None else float if declaration.within else str
    return {
        "type": click.Choice(choices, case_sensitive=False) if choices and not declaration.synonyms else kind,
        "metavar": declaration.metavar or f"[{'|'.join(choices)}]",
        "multiple": repeats,
        "callback": _PARSERS.get(name),
        "help": declaration.help + " Repeatable." * repeats + shown_default,
    }


def _types(_context: click.Context, _option: click.Parameter, settings: tuple[str, ...]) -> dict[str, str]:
    types = {}
    for setting in settings:
        name, equals, kind = setting.rpartition("=")
        if not equals:
            raise click.BadParameter(f'write "{setting}" as COL=TYPE, where TYPE is one of {", ".join(Kind)}.')
        types[name] = kind
    return types


def _orders(_context: click.Context, _option: click.Parameter, settings: tuple[str, ...]) -> dict[str, list[str]]:
    parts = [setting.partition("=") for setting in settings]
    if not all(equals for _, equals, _ in parts):
        raise click.BadParameter("write it as COL=A,B,C, lowest first.")
    return {name: [value.strip() for value in values.split(",")] for name, _, values in parts}


def _fraction_or_file(_context: click.Context, _option: click.Parameter, given: str | None) -> float | str | None:
    try:
        return None if given is None else float(given)
    except ValueError:
        return given


def _budgets(_context: click.Context, _option: click.Parameter, given: str | None) -> list[int] | None:
    parts = [] if given is None else given.replace(",", " ").split()
    if not all(part.isdecimal() for part in parts):
        raise click.BadParameter("write whole numbers with commas between, as in 1,3,10.")
    return None if given is None else sorted(set(map(int, parts)))


_PARSERS = {"types": _types, "ordered": _orders, "validation": _fraction_or_file, "budgets": _budgets}
