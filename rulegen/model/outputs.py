"""The outputs of a decision. Scoring, the exports and `verify` all go through this one table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import cast

from rulegen.errors import OptionError, did_you_mean, option
from rulegen.model.decision_list import DecisionList
from rulegen.model.rules import Rule
from rulegen.model.values import Kind, Label, format_name, kind_of


@dataclass(frozen=True)
class Output:
    """Something that the deciding rule gives a row, or None if the file does not say.

    `member` is its name in generated classes, and `option` is the export's option that renames its column.
    `MATCHES` alone comes from every rule that holds: as a list, or where there is none, as text with commas between.
    """

    name: str
    member: str
    option: str
    of: Callable[[Rule], Label | None]

    def values(self, model: DecisionList) -> list[Label]:
        """Return the output of each of `model.all_rules`."""
        return [cast(Label, self.of(rule)) for rule in model.all_rules]

    def kind(self, model: DecisionList) -> Kind:
        return kind_of(cast(Label, self.of(model.all_rules[-1])))

    def lacking(self, model: DecisionList) -> Rule | None:
        """Return the first rule that cannot give it."""
        return next((rule for rule in model.all_rules if self.of(rule) is None), None)


PREDICTION = Output("prediction", "label", "prediction_column", lambda rule: rule.label)
RULE_ID = Output("rule_id", "ruleId", "rule_column", lambda rule: rule.id)
PROBABILITY = Output("probability", "probability", "probability_column", lambda rule: rule.probability)
SCORE = Output("score", "score", "score_column", lambda rule: rule.score)
REASON = Output("reason", "reason", "reason_column", lambda rule: rule.reason)

MATCHES = Output("matches", "matches", "matches_column", lambda rule: rule.id)
OUTPUTS = (PREDICTION, RULE_ID)
FURTHER_OUTPUTS = {output.name: output for output in (PROBABILITY, SCORE, REASON, MATCHES)}


def outputs_with(model: DecisionList, names: Iterable[str]) -> tuple[Output, ...]:
    """Return the usual outputs, and then the named ones."""
    wanted = [name for name in dict.fromkeys(names) if name not in (PREDICTION.name, RULE_ID.name)]
    for name in wanted:
        if name not in FURTHER_OUTPUTS:
            known, hint = ", ".join(FURTHER_OUTPUTS), did_you_mean(str(name), FURTHER_OUTPUTS)
            raise OptionError(f'{option.outputs}: there is no output "{name}", only {known}.{hint}')
        if name == SCORE.name and model.focus is None:
            raise OptionError(
                f"there is no score, as the list has no focus. Learn it with {option.rank} or {option.focus}."
            )
        if name == PROBABILITY.name and model.has_actions:
            raise OptionError("there is no probability, as the list's labels are actions. Ask for its score.")
        if rule := FURTHER_OUTPUTS[name].lacking(model):
            who = "the default" if rule.is_default else f"rule {format_name(rule.id)}"
            state = "was counted before an edit" if rule.displaced else "has not been counted"
            raise OptionError(f"there is no {name}, as {who} {state}. Run rulegen evaluate --update first.")
    return (*OUTPUTS, *(FURTHER_OUTPUTS[name] for name in wanted))


def known_outputs(model: DecisionList, asked: Iterable[str] = ()) -> list[str]:
    """Return the further outputs that the file records (figures if current, reasons if written) or that are `asked`."""
    recorded = [output for output in (PROBABILITY, SCORE) if not output.lacking(model)]
    recorded += [REASON] * any(rule.because for rule in model.all_rules)
    return [output.name for output in outputs_with(model, [*(each.name for each in recorded), *asked])[len(OUTPUTS) :]]
