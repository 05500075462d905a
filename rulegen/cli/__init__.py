"""The command line. A command turns its flags into one call of the API, and prints the result."""

import logging
from typing import Any

import click

from rulegen.cli import learning, review, using
from rulegen.cli.help import Group
from rulegen.cli.output import FOUND_SOMETHING, UNUSABLE_INPUT, note
from rulegen.cli.process import Terminated, conserve_addresses, ending_cleanly, exit_status
from rulegen.errors import CheckError, RulegenError, in_shell, log


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


class _Commands(Group):
    def invoke(self, ctx: click.Context) -> Any:
        conserve_addresses()
        token, notes, level = in_shell.set(True), _Notes(), log.level
        log.addHandler(notes)
        log.setLevel(logging.INFO)
        try:
            with ending_cleanly():
                return super().invoke(ctx)
        except CheckError as error:
            note(str(error))
            ctx.exit(FOUND_SOMETHING)
        except RulegenError as error:
            note(f"Error: {error}")
            ctx.exit(UNUSABLE_INPUT)
        except KeyboardInterrupt as signalled:
            note("Terminated." if isinstance(signalled, Terminated) else "Interrupted.")
            ctx.exit(exit_status(signalled))
        finally:
            log.setLevel(level)
            log.removeHandler(notes)
            in_shell.reset(token)


@click.group(
    cls=_Commands,
    commands=[*learning.COMMANDS, *review.COMMANDS, *using.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="rulegen")
def main() -> None:
    """Turn a table into a short, ordered list of rules that people can read, edit and run anywhere.

    \b
    Example:
      rulegen learn customers.csv --target churn -o churn.rules
      rulegen export churn.rules --to sql --dialect postgresql
    """
