"""The layout of `--help`: commands by the job that they do, and options with the common ones first."""

from collections.abc import Iterable, Mapping

import click

from rulegen.keywords import Checked, declarations
from rulegen.options import Aims, Budget, Method, Pruning, Reading, Seed, Splitting, Weight

_JOBS = {
    "Make rules": ("learn", "import"),
    "Review them": ("edit", "evaluate", "check", "diff", "report", "consult"),
    "Put them to work": ("predict", "export", "verify"),
    "Look into the learner": ("sweep", "gains", "tree"),
}


def _names(*groups: type[Checked]) -> list[str]:
    return [name for group in groups for name, _, _ in declarations(group)]


# An option stands under the first heading that has it. Those under none come first.
_TOPICS = {
    "Size": ("max_rules", "max_total_conditions", "max_conditions", "min_support", "simplicity"),
    "Columns": ("ignore", "use", "types", "let", "ordered"),
    "Rules to start from": ("keep", "start_from"),
    "Goal": _names(Aims, Weight, Budget),
    "Reading the table": _names(Reading),
    "Database": ("db", "table", "sample"),
    "Method": _names(Method, Splitting, Pruning, Seed),
}
_FIRST = ("target", "to", "output")


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = sorted(
            (each for each in self.get_params(ctx) if isinstance(each, click.Option)),
            key=lambda each: each.name not in _FIRST,
        )
        rows = {str(each.name): row for each in options if (row := each.get_help_record(ctx))}
        # Without a table to read, the list is short, and --table means another thing.
        topics = _TOPICS if "delimiter" in rows else {}
        sections = {title: [rows.pop(name) for name in names if name in rows] for title, names in topics.items()}
        _write(formatter, {"Options": rows.values(), **sections})


class Group(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        _write(
            formatter,
            {
                job: [(name, self.commands[name].get_short_help_str(200)) for name in names]
                for job, names in _JOBS.items()
            },
        )


def _write(formatter: click.HelpFormatter, sections: Mapping[str, Iterable[tuple[str, str]]]) -> None:
    for title, rows in sections.items():
        if rows := list(rows):
            with formatter.section(title):
                formatter.write_dl(rows)
