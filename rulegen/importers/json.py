"""The JSON that `export` writes. Its figures are left behind, since nothing says whether an edit has outdated them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

from rulegen.errors import ModelError, RuleFileError
from rulegen.importers.assembly import comments_of
from rulegen.language.source import Source
from rulegen.language.statements import read_formula
from rulegen.model import FORMAT_VERSION, AnyOf, Clause, Cleaning, Condition, Input, Kind, Let, Rule
from rulegen.model.rules import NO_COMMENTS
from rulegen.model.values import value_as
from rulegen.rule_list import RuleList


def read(source: Source) -> RuleList:
    try:
        document = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise source.error(error.pos, f"This is not JSON: {error.msg.lower()}.") from None
    reader = _Reader()
    try:
        return reader.rule_list(document)
    except ModelError as error:
        problem = str(error)
        place = f"rules[{error.place.position}]" if error.place and error.place.is_of_rule else reader.place
    except KeyError as error:
        problem, place = f"The key {error} is missing.", reader.place
    except (TypeError, ValueError, AttributeError) as error:
        problem, place = f"This is not as rulegen export writes it: {error}.", reader.place
    raise RuleFileError(f"{source.name}: {place}: {problem}", source.name)


class _Reader:
    """`place` is the part that is being read."""

    place = "the top level"

    def rule_list(self, document: Mapping[str, Any]) -> RuleList:
        if document["format"] not in range(1, FORMAT_VERSION + 1):
            raise ValueError(f"this release does not know the format {document['format']}")
        inputs = tuple(map(_input, self._each(document, "inputs")))
        lets = tuple(
            Let(let["name"], read_formula(Source(let["formula"], self.place)))
            for let in self._each(document, "lets", ())
        )
        kinds = {each.name: each.kind for each in inputs}
        rules = tuple(
            Rule(
                rule["id"],
                _clauses(rule["conditions"], kinds),
                rule["label"],
                comments=comments_of(rule.get("comments", ())),
                because=rule.get("because"),
            )
            for rule in self._each(document, "rules")
        )
        return RuleList(
            document["target"],
            inputs,
            rules,
            document["default"],
            target_comments=comments_of(document.get("comments", ())),
            default_comments=comments_of(document.get("default_comments", ())),
            target_cleaning=_cleaning(document.get("target_cleaning", {}), Kind.TEXT),
            outcomes=tuple(document.get("outcomes", ())),
            focus=document.get("focus"),
            learned=tuple((name, value) for name, value in document.get("learned", ())),
            default_because=document.get("default_because"),
            lets=lets,
        )

    def _each(self, document: Mapping[str, Any], key: str, absent: Any = None) -> Iterator[Any]:
        for at, part in enumerate(document[key] if absent is None else document.get(key, absent)):
            self.place = f"{key}[{at}]"
            yield part
        self.place = _Reader.place


def _input(part: Mapping[str, Any]) -> Input:
    kind, values = Kind(part["kind"]), tuple(part.get("values", ()))
    return Input(
        part["name"], kind, values, NO_COMMENTS, _cleaning(part, kind), bool(part.get("ordered")), part.get("ask")
    )


def _cleaning(part: Mapping[str, Any], kind: Kind) -> Cleaning:
    given: dict[str, Any] = {each.name: part[each.name] for each in fields(Cleaning) if each.name in part}
    aliases = tuple((raw, meaning) for raw, meaning in given.get("aliases", ()))
    return replace(Cleaning(**given), missing=_value(given.get("missing", []), kind), aliases=aliases)


def _clauses(parts: Iterable[Mapping[str, Any]], kinds: Mapping[str, Kind]) -> tuple[Clause, ...]:
    return tuple(
        AnyOf(tuple(_clauses(each, kinds) for each in part["any_of"]))
        if "any_of" in part
        else Condition(part["column"], part["operator"], _value(part.get("value"), kinds.get(part["column"])))
        for part in parts
    )


def _value(value: Any, kind: Kind | None) -> Any:
    if isinstance(value, list):
        return tuple(_value(each, kind) for each in value)
    return (kind is Kind.DATE and isinstance(value, str) and value_as(value, kind)) or value
