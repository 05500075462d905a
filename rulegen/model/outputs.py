"""The outputs of a decision. Scoring, the exports and `verify` all go through this one table."""

from collections.abc import Callable
from dataclasses import dataclass

from rulegen.model.decision_list import DecisionList
from rulegen.model.rules import Rule
from rulegen.model.values import Kind, Label, kind_of


@dataclass(frozen=True)
class Output:
    """Something that the deciding rule gives a row.

    `member` is its name in generated classes, and `option` is the export's option that renames its column.
    """

    name: str
    member: str
    option: str
    of: Callable[[Rule], Label]

    def values(self, model: DecisionList) -> list[Label]:
        """Return the output of each of `model.all_rules`."""
        return [self.of(rule) for rule in model.all_rules]

    def kind(self, model: DecisionList) -> Kind:
        return kind_of(self.of(model.all_rules[-1]))


PREDICTION = Output("prediction", "label", "prediction_column", lambda rule: rule.label)
RULE_ID = Output("rule_id", "ruleId", "rule_column", lambda rule: rule.id)

OUTPUTS = (PREDICTION, RULE_ID)
