"""What a rule list is and what it means, with no table, file or export in sight."""

from rulegen.model.conditions import (
    LIMITS,
    LOWER_LIMITS,
    SEARCHES,
    UPPER_LIMITS,
    AnyOf,
    Clause,
    Condition,
    Operand,
    Operator,
)
from rulegen.model.decision_list import FIRST_MATCH_REMARK, FORMAT_VERSION, DecisionList
from rulegen.model.figures import Decisions, Statistics
from rulegen.model.formulas import Let
from rulegen.model.outputs import OUTPUTS, PREDICTION, RULE_ID, Output
from rulegen.model.rules import (
    DEFAULT_RULE_ID,
    NO_CLEANING,
    NO_COMMENTS,
    NOTATIONS,
    Cleaning,
    Comments,
    Input,
    Rule,
)
from rulegen.model.values import (
    LARGEST_EXACT_FLOAT,
    Kind,
    Label,
    Row,
    Value,
    format_name,
    format_value,
    kind_of,
    whole_as_int,
)

__all__ = [
    "DEFAULT_RULE_ID",
    "FIRST_MATCH_REMARK",
    "FORMAT_VERSION",
    "LARGEST_EXACT_FLOAT",
    "LIMITS",
    "LOWER_LIMITS",
    "NOTATIONS",
    "NO_CLEANING",
    "NO_COMMENTS",
    "OUTPUTS",
    "PREDICTION",
    "RULE_ID",
    "SEARCHES",
    "UPPER_LIMITS",
    "AnyOf",
    "Clause",
    "Cleaning",
    "Comments",
    "Condition",
    "DecisionList",
    "Decisions",
    "Input",
    "Kind",
    "Label",
    "Let",
    "Operand",
    "Operator",
    "Output",
    "Row",
    "Rule",
    "Statistics",
    "Value",
    "format_name",
    "format_value",
    "kind_of",
    "whole_as_int",
]
