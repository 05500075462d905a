"""rulegen turns a table into a short, ordered list of rules that people can read, edit and run anywhere."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rulegen.api.files import load, loads, read_table
from rulegen.api.importing import distill, from_sklearn, from_sql, import_rules
from rulegen.api.learning import cross_validate, gains, learn, summary, sweep, trace, tree
from rulegen.api.review import check, consult, diff, evaluate, report, verify
from rulegen.errors import (
    CheckError,
    EngineError,
    ExportError,
    ExportWarning,
    ModelError,
    OptionError,
    OutputError,
    RuleFileError,
    RulegenError,
    TableError,
)
from rulegen.model import AnyOf, Condition, Decisions, Input, Kind, Let, Operator, Rule, Statistics
from rulegen.rule_list import RuleList
from rulegen.workbench import edit

if TYPE_CHECKING:
    from rulegen.assessment.cross_validation import CrossValidation
    from rulegen.assessment.summary import Summary
    from rulegen.assessment.sweep import Sweep, SweepStep
    from rulegen.estimator import RuleClassifier as RuleClassifier
    from rulegen.learning.edits import Edit
    from rulegen.learning.inspection.gains import ColumnGain, Gains
    from rulegen.learning.inspection.trace import RuleTrace, Trace, TraceStep
    from rulegen.learning.inspection.tree import DecisionTree, TreeNode
    from rulegen.review.changed_rows import ChangedRows
    from rulegen.review.consult import Consultation
    from rulegen.review.dialogue import UNKNOWN, Question
    from rulegen.review.diff import Difference
    from rulegen.review.evaluation import ClassMeasures, Evaluation, RiskEvaluation, RuleMeasures
    from rulegen.review.findings import Finding, Findings
    from rulegen.review.monitoring import HitRate, Monitoring
    from rulegen.scoring.metrics import Score
    from rulegen.scoring.risk import Risk
    from rulegen.tables.predicting import predict_file
    from rulegen.verification.verify import Disagreement, Verification

# These are imported on first use, so that work on a rule file never loads pandas or Numba.
_NAMES_BY_HOME = {
    "assessment.cross_validation": ("CrossValidation",),
    "assessment.summary": ("Summary",),
    "assessment.sweep": ("Sweep", "SweepStep"),
    "learning.edits": ("Edit",),
    "learning.inspection.gains": ("ColumnGain", "Gains"),
    "learning.inspection.trace": ("RuleTrace", "Trace", "TraceStep"),
    "learning.inspection.tree": ("DecisionTree", "TreeNode"),
    "review.changed_rows": ("ChangedRows",),
    "review.consult": ("Consultation",),
    "review.dialogue": ("Question", "UNKNOWN"),
    "review.diff": ("Difference",),
    "review.evaluation": ("ClassMeasures", "Evaluation", "RiskEvaluation", "RuleMeasures"),
    "scoring.risk": ("Risk",),
    "review.monitoring": ("HitRate", "Monitoring"),
    "review.findings": ("Finding", "Findings"),
    "scoring.metrics": ("Score",),
    "verification.verify": ("Disagreement", "Verification"),
    "tables.predicting": ("predict_file",),
    "estimator": ("RuleClassifier",),
}

# RuleClassifier is left out, so that `from rulegen import *` works without scikit-learn.
__all__ = [
    "UNKNOWN",
    "AnyOf",
    "ChangedRows",
    "CheckError",
    "ClassMeasures",
    "ColumnGain",
    "Condition",
    "Consultation",
    "CrossValidation",
    "DecisionTree",
    "Decisions",
    "Difference",
    "Disagreement",
    "Edit",
    "EngineError",
    "Evaluation",
    "ExportError",
    "ExportWarning",
    "Finding",
    "Findings",
    "Gains",
    "HitRate",
    "Input",
    "Kind",
    "Let",
    "ModelError",
    "Monitoring",
    "Operator",
    "OptionError",
    "OutputError",
    "Question",
    "Risk",
    "RiskEvaluation",
    "Rule",
    "RuleFileError",
    "RuleList",
    "RuleMeasures",
    "RuleTrace",
    "RulegenError",
    "Score",
    "Statistics",
    "Summary",
    "Sweep",
    "SweepStep",
    "TableError",
    "Trace",
    "TraceStep",
    "TreeNode",
    "Verification",
    "check",
    "consult",
    "cross_validate",
    "diff",
    "distill",
    "edit",
    "evaluate",
    "from_sklearn",
    "from_sql",
    "gains",
    "import_rules",
    "learn",
    "load",
    "loads",
    "predict_file",
    "read_table",
    "report",
    "summary",
    "sweep",
    "trace",
    "tree",
    "verify",
]


def __dir__() -> list[str]:
    return [*__all__, *(["RuleClassifier"] if find_spec("sklearn") else [])]


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _NAMES_BY_HOME.items():
            if name in names:
                return getattr(import_module(f"rulegen.{home}"), name)
        raise AttributeError(f"module 'rulegen' has no attribute {name!r}")
