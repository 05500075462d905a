"""A DMN decision table of any version, whose hit policy is FIRST, UNIQUE or ANY."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from rulegen.errors import OptionError, RuleFileError, log, option
from rulegen.importers.assembly import NO_MATCH, Branch, assembled, comments_of
from rulegen.importers.feel import dates_in, input_read, literal, unary_tests
from rulegen.language.source import Source
from rulegen.logic.search import RuleSearch
from rulegen.model import DecisionList, Input, Kind, Let, kind_of
from rulegen.model.algebra import ALWAYS, both, either
from rulegen.model.conditions import tests_in
from rulegen.model.formulas import Operation
from rulegen.rule_list import RuleList
from rulegen.wording import free_name, listed, loosely

_KINDS = {
    "string": Kind.TEXT,
    "boolean": Kind.BOOLEAN,
    "date": Kind.DATE,
    **dict.fromkeys(("number", "integer", "long", "double"), Kind.NUMBER),
}
_PREFACE = re.compile(r"Predicts .*: the first rule that matches decides\.")


def read(source: Source, target: str | None, default: str | None) -> RuleList:
    return _Reader(source).rule_list(target, default)


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source, self._offsets = source, dict[Element, int]()
        self._root = self._parsed()
        self._is_ours = self._root.get("exporter") == "rulegen"
        # The column of each name that the table may read.
        self._declared = {
            each.get("name", ""): each.get("label" if self._is_ours else "name", "")
            for each in self._root.iter("inputData")
        }
        self._variables = {each.get("name"): each for each in self._root.iter("variable")}
        self._inputs, self._lets = dict[str, Input](), dict[str, Let]()

    def rule_list(self, target: str | None, default: str | None) -> RuleList:
        decision, table, output, name = self._chosen(target)
        policy = table.get("hitPolicy", "UNIQUE")
        if policy not in ("FIRST", "UNIQUE", "ANY"):
            raise self._fault(table, f"The hit policy is {policy}, and a rule list has the first match decide.")
        for element in (
            each for each in self._root.iter() if "feel" not in each.get("expressionLanguage", "feel").lower()
        ):
            raise self._fault(
                element, f"This is written in {element.get('expressionLanguage')}, and only FEEL is read."
            )
        columns = [self._column(each) for each in table.findall("input")]
        branches = self._merged([self._branch(rule, columns, table, output) for rule in table.findall("rule")])
        notes = [
            line
            for each in (self._root, decision, table)
            for line in each.findtext("description", "").splitlines()
            if not _PREFACE.match(line)
        ]
        if not any(branch.test == ALWAYS for branch in branches):
            branches.append(Branch(ALWAYS, self._cell(output.find("defaultOutputEntry"), literal), table))
        elif policy != "FIRST" and branches[-1].test != ALWAYS:
            branches.sort(key=lambda branch: branch.test == ALWAYS)
        if default is None and isinstance(branches[0].label, str):
            default = NO_MATCH
        if default == NO_MATCH and any(branch.label is None for branch in branches):
            log.info(f'Where the table gives null, the label is "{NO_MATCH}". {option.default} gives another.')
        shell = {
            "target": free_name(name, {*self._inputs, *self._lets}, "new "),
            "inputs": tuple(self._typed(branches)),
            "lets": tuple(self._lets.values()),
            "target_comments": comments_of(notes),
        }
        model = assembled(shell, branches, self._fault, default)
        if policy != "FIRST":
            self._refuse_overlaps(model, [branch for branch in branches if branch.test is not None], policy)
        return model

    def _parsed(self) -> Element:
        """ElementTree's own parser keeps no places. Namespaces differ by version, and are dropped."""
        builder, parser = TreeBuilder(), expat.ParserCreate("utf-8", " ")

        def start(tag: str, attributes: dict[str, str]) -> None:
            element = builder.start(tag.rpartition(" ")[2], attributes)
            self._offsets[element] = self._source.offset(parser.CurrentLineNumber, parser.CurrentColumnNumber + 1)

        def refuse_entities(*_: object) -> None:
            raise self._source.error(0, "DMN has no use for a DOCTYPE. Remove it.")

        parser.StartElementHandler, parser.CharacterDataHandler = start, builder.data
        parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(" ")[2])
        parser.StartDoctypeDeclHandler = refuse_entities
        try:
            parser.Parse(self._source.text.encode(), True)
        except expat.ExpatError as error:
            place = self._source.offset(error.lineno, error.offset + 1)
            raise self._source.error(place, f"This is not XML: {expat.ErrorString(error.code)}.") from None
        return builder.close()

    def _chosen(self, target: str | None) -> tuple[Element, Element, Element, str]:
        """Return a decision, its table, the output that is the label, and a name for that."""
        found = []
        for decision in self._root.iter("decision"):
            title = decision.get("label" if self._is_ours else "name") or "decision"
            for table in decision.findall("decisionTable"):
                outputs = table.findall("output")
                for output in outputs[:1] if self._is_ours else outputs:
                    name = title if self._is_ours else output.get("name") or title
                    found.append(((decision, table, output, target or name), {name, *[title] * (len(outputs) == 1)}))
        if not found:
            raise self._fault(self._root, "There is no decision table here.")
        named = [each for each, names in found if len(found) == 1 or loosely(target or "") in map(loosely, names)]
        if len(named) != 1:
            choices = listed(f'"{each}"' for each in sorted({name for _, names in found for name in names}))
            raise OptionError(
                f"{self._source.name} decides several things: {choices}. Choose one with {option.target}."
            )
        return named[0]

    def _column(self, column: Element) -> str:
        """Declare what a column of the table tests, and return its name."""
        expression = column.find("inputExpression")
        kind = _kind_of(expression)
        values = self._known_values(column.find("inputValues")) if kind is Kind.TEXT else ()

        def declare(text: str, kind: Kind | None) -> str:
            read = input_read(text.strip(), self._declared)
            name = self._declared.get(read.name) or read.name
            own = kind or _kind_of(self._variables.get(read.name))
            self._inputs[name] = replace(read, name=name, kind=cast(Kind, own), values=values)
            return name

        def read(text: str) -> str:
            if (dates := dates_in(text)) is None:
                return declare(text, kind)
            let = Let(column.get("label", "days"), Operation("-", *(declare(date, Kind.DATE) for date in dates)))
            return self._lets.setdefault(let.name, let).name

        return self._cell(column if expression is None else expression, read)

    @staticmethod
    def _known_values(listing: Element | None) -> tuple[str, ...]:
        with suppress(ValueError):
            tests = tests_in(
                unary_tests("" if listing is None else listing.findtext("text", "").removesuffix(',>= ""'), "") or ()
            )
            return tuple(value for test in tests for value in test.values if isinstance(value, str))
        return ()

    def _typed(self, branches: Sequence[Branch]) -> Iterator[Input]:
        """An input of no plain type has that of the values in its cells."""
        tests = tests_in(clause for branch in branches for clause in branch.test or ())
        kinds = {test.column: kind_of(test.values[0]) for test in tests if test.values}
        return (replace(each, kind=each.kind or kinds.get(each.name, Kind.TEXT)) for each in self._inputs.values())

    def _branch(self, rule: Element, columns: Sequence[str], table: Element, output: Element) -> Branch:
        entries, results, outputs = rule.findall("inputEntry"), rule.findall("outputEntry"), table.findall("output")
        if (len(entries), len(results)) != (len(columns), len(outputs)):
            raise self._fault(rule, "This row does not have a cell for each column of its table.")
        tests = [
            self._cell(entry, partial(unary_tests, column=name)) for entry, name in zip(entries, columns, strict=True)
        ]
        # The first note on a row of ours has its figures.
        notes = [each.findtext("text", "") for each in rule.findall("annotationEntry")][self._is_ours :]
        comments = [line for text in (rule.findtext("description", ""), *notes) for line in text.splitlines()]
        name = self._cell(results[1], literal) if self._is_ours and len(results) > 1 else None
        try:
            test = both(*tests)
        except TypeError:
            raise self._fault(rule, "This row tests a column against values of different types.") from None
        return Branch(test, self._cell(results[outputs.index(output)], literal), rule, name and str(name), comments)

    @staticmethod
    def _merged(rows: Sequence[Branch]) -> list[Branch]:
        """Our export gives each alternative of a rule a row, under the rule's id."""
        runs = (list(run) for _, run in groupby(rows, lambda row: (row.id or row.at, row.label)))
        return [run[0]._replace(test=either(*(row.test for row in run))) for run in runs]

    def _refuse_overlaps(self, model: DecisionList, branches: Sequence[Branch], policy: str) -> None:
        """An engine gives no answer where two rows with different labels match."""
        search, rows = RuleSearch(model, wants_rows=False), sum(branch.at.tag == "rule" for branch in branches)
        for first, second in search.clashes(min(rows, len(model.all_rules))):
            line = self._source.locate(self._offsets[branches[first].at])[0]
            problem = (
                f"This row overlaps row {first + 1}, on line {line}, which gives another answer. {policy} forbids that."
            )
            raise self._fault(branches[second].at, problem)

    def _cell(self, element: Element | None, read: Callable[[str], Any]) -> Any:
        try:
            return read("" if element is None else element.findtext("text", ""))
        except ValueError as error:
            raise self._fault(self._root if element is None else element, f"{error}.") from None

    def _fault(self, element: Element, problem: str) -> RuleFileError:
        return self._source.error(self._offsets[element], problem)


def _kind_of(element: Element | None) -> Kind | None:
    return None if element is None else _KINDS.get(element.get("typeRef", "").rpartition(":")[2])
