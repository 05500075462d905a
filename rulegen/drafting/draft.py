"""The file as it is being edited: its history, its figures beside those of the saved list, and saving it."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

from rulegen.columns.column import Column
from rulegen.drafting.changes import Changes, position_of
from rulegen.drafting.distribution import Distribution, distribution, rows_at_stake
from rulegen.drafting.rows import Rows
from rulegen.errors import OptionError, OutputError, RulegenError
from rulegen.files import PathLike, write_file
from rulegen.language.editing import with_model, with_text
from rulegen.language.reader import read_document
from rulegen.language.source import Document
from rulegen.learning.edits import Edit, Editor
from rulegen.learning.problem import Problem, make_problem
from rulegen.learning.revision import with_rules
from rulegen.model import DEFAULT_RULE_ID, DecisionList, Input, Label, Rule
from rulegen.model.formulas import format_formula
from rulegen.options import Reading, Table
from rulegen.review.changed_rows import ChangedRows
from rulegen.review.check import findings_in
from rulegen.review.diff import Difference, difference_between
from rulegen.review.evaluate import measure, updated
from rulegen.review.evaluation import Evaluation, RiskEvaluation
from rulegen.review.findings import Finding
from rulegen.rule_list import RuleList

_MOST_UNDONE = 500
_SUGGESTIONS_A_KIND = 4


class Version(NamedTuple):
    """`typed` is text with a `mistake` in it. The figures then stay those of `document`, the last that had none."""

    document: Document
    typed: str | None = None
    mistake: RulegenError | None = None
    by_typing: bool = False


class Figures(NamedTuple):
    measured: Evaluation | RiskEvaluation
    on_test: Evaluation | RiskEvaluation | None


class Draft:
    def __init__(self, path: PathLike, table: Table, test: Table | None, reading: Reading) -> None:
        self.path, self._reading = path, reading
        self._on_disk, document = self._read()
        self._rows = Rows(table, reading, document.model)
        self._test = None if test is None else Rows(test, replace(reading, skip_row=()), document.model)
        self._history, self._undone = [Version(document)], list[Version]()
        self._mark_saved(document)
        self._editors: dict[Hashable, tuple[Problem, Editor]] = {}
        self._problem(self.model)

    def _read(self) -> tuple[bytes, Document]:
        content = Path(self.path).read_bytes() if Path(self.path).is_file() else b""
        return content, read_document(self.path)

    def _mark_saved(self, document: Document) -> None:
        self.saved, self.saved_figures = document, self._measure(document.model)
        self.figures = self.saved_figures

    @property
    def version(self) -> Version:
        return self._history[-1]

    @property
    def model(self) -> RuleList:
        return RuleList.of(self.version.document.model)

    @property
    def text(self) -> str:
        return self.version.document.source.text if self.version.typed is None else self.version.typed

    @property
    def is_saved(self) -> bool:
        return self.text == self.saved.source.text

    @property
    def can_undo(self) -> bool:
        return len(self._history) > 1

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def _measure(self, model: DecisionList) -> Figures:
        on_rows, on_test = (
            rows and measure(model, rows.cases(model), rows.options(model)) for rows in (self._rows, self._test)
        )
        return Figures(cast(Evaluation, on_rows), cast(Evaluation | None, on_test))

    def _go_to(self, version: Version, *, replacing: bool = False) -> None:
        """A list that cannot be measured on the table raises here, and leaves the draft as it was."""
        if version.document is not self.version.document:
            self.figures = self._measure(version.document.model)
        self._history = [*self._history[-_MOST_UNDONE : -1 if replacing else None], version]
        for rows in filter(None, (self._rows, self._test)):
            rows.forget_all_but(self.model, self.saved.model)

    def change(self, name: str, **arguments: Any) -> None:
        """Make one of the `Changes`."""
        self._take(getattr(Changes(self.model, self.column), name)(**arguments))

    def apply(self, edit: Edit) -> None:
        self._take(edit.named_for(self.model).applied(self.model.all_rules))

    def _take(self, rules: Sequence[Rule]) -> None:
        self._require_valid()
        model = with_rules(self._problem(self.model)[0], self.model, rules)
        if model != self.model:
            self._go_to(Version(with_model(self.version.document, model)))
            self._undone.clear()

    def _require_valid(self) -> None:
        if self.version.mistake is not None:
            raise OptionError("The rule text has a mistake. Mend it, or undo it, first.")

    def type(self, value: str) -> None:
        """Replace the text. A run of typing is undone as one."""
        goes_on = self.version.by_typing and not self._undone and not self.is_saved
        try:
            self._go_to(Version(with_text(self.version.document, value), by_typing=True), replacing=goes_on)
        except RulegenError as mistake:
            self._go_to(
                Version(self.version.document, value, mistake, by_typing=True),
                replacing=self.version.mistake is not None,
            )
        self._undone.clear()

    def undo(self) -> None:
        if self.can_undo:
            self.figures = self._measure(self._history[-2].document.model)
            self._undone.append(self._history.pop())

    def redo(self) -> None:
        if self.can_redo:
            self._go_to(self._undone.pop())

    def save(self) -> None:
        """Write the file. If an edit has outdated its figures, or it lacks some, they are counted on the table."""
        self._require_valid()
        document, model = self.version.document, self.model
        if not all(rule.decisions and not rule.stale for rule in model.all_rules):
            with suppress(OptionError):  # Without the list's weights, its figures stay marked as stale.
                options = self._rows.options(model, rewrites=True)
                document = updated(document, self._rows.cases(model), options, self.figures.measured)
        if self.is_overtaken:
            raise OutputError(
                f"{Path(self.path).name} has changed on disk since it was opened, so nothing was written."
            )
        write_file(self.path, content := document.source.as_bytes())
        self._on_disk, self._history[-1] = content, Version(document)
        self._mark_saved(document)

    @property
    def is_overtaken(self) -> bool:
        """Whether somebody else has changed the file."""
        with suppress(FileNotFoundError):
            return Path(self.path).read_bytes() != self._on_disk
        return False

    def reopen(self) -> None:
        """Take the file as it is on disk now. Undo brings the edits back."""
        content, document = self._read()
        self._go_to(Version(document))
        self._on_disk = content
        self._mark_saved(document)

    def findings(self) -> list[Finding]:
        """Saving counts the rules again, so figures that an edit has outdated are no finding."""
        return [
            each for each in findings_in(self.version.document, self._rows.cases(self.model)) if each.code != "stale"
        ]

    def difference(self) -> Difference:
        old, new = self.saved.model, self.model
        return difference_between(old, new, ChangedRows(old, new, self._rows.cases))

    @property
    def columns(self) -> list[str]:
        """The names that a condition may test: the list's own, and the table's others that the learner would use."""
        problem, _ = self._problem(self.model)
        others = (problem.spelling(column.name) for column in (*problem.training.columns, *problem.training.texts))
        own = (name for name in self.model.kinds if self._rows.names.get(name) or name in problem.cases.columns)
        return list(dict.fromkeys((*own, *others)))

    @property
    def labels(self) -> list[Label]:
        classes = () if self.model.has_actions else self._rows.cases(self.model).actual.categories
        return list(dict.fromkeys((*self.model.outcomes, *classes, *self.model.labels)))

    def column(self, name: str) -> Column:
        columns = {**self._problem(self.model)[0].cases.columns, **self._rows.cases(self.model).columns}
        if name not in columns:
            raise OptionError(f"The table has no column {name} that a rule could test.")
        return columns[name]

    def distributions(self, position: int) -> list[Distribution]:
        """Return a picture for each test of a rule. Its hits have the rule's label or, among actions, the focus."""
        model, cases = self.model, self._rows.cases(self.model).labelled()
        rule = model.all_rules[position]
        code = cases.actual.codes_of([model.classes[0] if model.has_actions else rule.label])[0]
        return [
            distribution(
                cases.columns[test.column].take(rows),
                cases.actual.values[rows] == code,
                test,
                model.known_values[test.column],
            )
            for test, rows in zip(rule.tests, rows_at_stake(cases, model, position), strict=True)
        ]

    def _problem(self, model: RuleList) -> tuple[Problem, Editor]:
        """Return the table as the learner reads it, which changes only with the list's goal, formulas and readings."""
        options = self._rows.options(model)
        key = (model.target, model.label_kind, model.focus, options.record(), model.lets)
        known = self._editors.get(key)
        if known is None or not all(_reads_alike(known[0], each) for each in model.used_inputs):
            ignored = [
                str(name) for setting, name in model.learned if setting == "ignore" and self._rows.names.get(name)
            ]
            # Formulas that no rule tests yet are offered too.
            let = {
                let.name: format_formula(let.formula)
                for let in model.lets
                if all(map(self._rows.names.get, let.inputs))
            }
            frame = self._rows.frame_for(model)
            problem = make_problem(frame, model.target, replace(options, start_from=model, ignore=ignored, let=let))
            self._editors = {key: (known := (problem, Editor(problem)))}
        return known

    def adviser(self, rule: str | None) -> Callable[[], list[Edit]]:
        """Return the search for a rule's best edits, or else for new rules. It may run while the draft moves on."""
        model, editor = self.model, self._problem(self.model)[1]

        def best() -> list[Edit]:
            editor.look_at(model)
            if rule in (None, DEFAULT_RULE_ID):
                return _best(editor.new_rules(), 2 * _SUGGESTIONS_A_KIND)
            position = position_of(model, str(rule))
            gaining = (editor.further_conditions(position), editor.of_conditions(position))
            others = _best(editor.replacements(position), _SUGGESTIONS_A_KIND, least=-math.inf)
            return [*(edit for edits in gaining for edit in _best(edits, _SUGGESTIONS_A_KIND)), *others]

        return best


def _reads_alike(problem: Problem, declared: Input) -> bool:
    column, kept = problem.cases.columns.get(declared.name), cast(RuleList, problem.kept)
    return (
        column is not None
        and column.kind is declared.kind
        and kept.cleanings.get(declared.name, declared.cleaning) == declared.cleaning
    )


def _best(edits: Iterable[Edit], count: int, least: float = 0) -> list[Edit]:
    different = {edit.new and (edit.new.conditions, edit.new.label): edit for edit in edits if edit.gain > least}
    return sorted(different.values(), key=lambda edit: (-edit.gain, edit.growth))[:count]
