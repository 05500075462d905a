"""Exported DMN on Drools and exported PMML on JPMML. Each takes jobs and returns answers, as the SQL engines do."""

import datetime
import http.client
import json
import math
import tempfile
import warnings
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

from rulegen.errors import ExportWarning
from rulegen.model import Kind
from rulegen.model.outputs import known_outputs

DMN = "{https://www.omg.org/spec/DMN/20191111/MODEL/}"


def ask_drools(port, document, context):
    """Return the result of each decision in a DMN document, by its id."""
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        body = json.dumps({"model": document, "context": context})
        connection.request("POST", "/jitdmn/dmnresult", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        reply = response.read()
    assert response.status == 200, reply
    result = json.loads(reply)
    assert not result["messages"]
    return {decision["decisionId"]: decision["result"] for decision in result["decisionResults"]}


def run_dmn(port, jobs):
    return [_dmn_answers(port, model, rows) for model, rows in jobs]


def _dmn_answers(port, model, rows):
    """Drools compiles the model for each request, so a second decision calls the exported one for every row."""
    with warnings.catch_warnings(action="ignore", category=ExportWarning):
        document = model.export("dmn", outputs=known_outputs(model))
    names = [each.get("name") for each in ElementTree.fromstring(document).iter(f"{DMN}inputData")]
    rows = [[_for_json(value) for value in row] for row in rows]
    context = dict(zip(names, rows[-1], strict=True))
    context["all rows"] = [{f"c{at}": value for at, value in enumerate(row)} for row in rows]
    decision = ElementTree.fromstring(document).find(f"{DMN}decision").get("id")
    results = ask_drools(port, document.replace("<dmndi:DMNDI>", f"{_caller(model, decision)}<dmndi:DMNDI>"), context)
    # The last row also went in directly, under the inputs' names.
    assert results[decision] == results["caller"][-1]
    return [tuple(map(result.get, _output_names(model))) for result in results["caller"]]


def _caller(model, decision):
    arguments = ", ".join(
        f"if r.c{at} = null then null else date(r.c{at})" if each.kind is Kind.DATE else f"r.c{at}"
        for at, each in enumerate(model.used_inputs)
    )
    inputs = "".join(f'<inputData href="#input_{at + 1}"/>' for at in range(len(model.used_inputs)))
    return f"""
      <decisionService id="service" name="exported">
        <variable name="exported"/><outputDecision href="#{decision}"/>{inputs}
      </decisionService>
      <inputData id="rows" name="all rows"><variable name="all rows"/></inputData>
      <decision id="caller" name="all answers">
        <variable name="all answers"/>
        <informationRequirement><requiredInput href="#rows"/></informationRequirement>
        <knowledgeRequirement><requiredKnowledge href="#service"/></knowledgeRequirement>
        <literalExpression><text>for r in all rows return exported({arguments})</text></literalExpression>
      </decision>"""


def _for_json(value):
    """FEEL has no NaN, and a date input takes a day."""
    if isinstance(value, float) and math.isnan(value):
        return None
    return _as_day(value)


def _as_day(value):
    return value.isoformat()[:10] if isinstance(value, datetime.date) else value


def run_pmml(worker, jobs):
    """The JVM starts in `worker`, a process of its own, because it takes over signal handlers."""
    answers = []
    for model, rows in jobs:
        names = [each.name for each in model.used_inputs]
        records = [dict(zip(names, map(_as_day, row), strict=True)) for row in rows]
        document = model.export("pmml", outputs=known_outputs(model))
        answers.append(worker.submit(_ask_jpmml, document, records, _output_names(model)).result())
    return answers


def _output_names(model):
    return ["prediction", "rule_id", *known_outputs(model)]


def _ask_jpmml(document, records, names):
    from jpmml_evaluator import make_evaluator

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rules.pmml")
        file.write_bytes(document.encode())
        try:
            evaluator = make_evaluator(str(file), backend="jpype")
            results = [evaluator.evaluate(record) for record in records]
        except Exception as error:
            raise RuntimeError(str(error)) from None  # A Java exception cannot be sent to another process.
    return [tuple(map(result.get, names)) for result in results]
