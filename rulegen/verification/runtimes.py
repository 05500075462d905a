"""Runs exported code on its real runtime. Several lists can share one start, which is the slow part."""

import base64
import datetime
import json
import math
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import xlsxwriter
from python_calamine import CalamineWorkbook

from rulegen.backends.database import Record
from rulegen.errors import EngineError, RulegenError
from rulegen.export.documents.xlsx import write_cell
from rulegen.export.engines.clips import slot_names
from rulegen.export.limits import fits_a_cell
from rulegen.model import Kind, Label, Output
from rulegen.model.outputs import known_outputs, outputs_with
from rulegen.rule_list import RuleList
from rulegen.templating import template_source

# A value for each of the outputs.
Answer = tuple[Label, ...]
# A list, and rows that hold a value for each input that it uses.
Job = tuple[RuleList, Sequence[Record]]


def as_answer(outputs: Iterable[Any]) -> Answer:
    """The matches are compared as SQL gives them."""
    return tuple(",".join(value) if isinstance(value, list) else value for value in outputs)


def run_python(jobs: Sequence[Job], asked: Sequence[str] = ()) -> list[list[Answer]]:
    answers = []
    for model, rows in jobs:
        module: dict[str, Any] = {}
        code, names = _export(model, asked, "python"), _names(model)
        try:
            exec(code, module)
            answers.append([as_answer(module["explain"](dict(zip(names, row, strict=True)))) for row in rows])
        except Exception as error:
            raise EngineError(f"The exported Python failed: {type(error).__name__}: {error}") from error
    return answers


def run_javascript(jobs: Sequence[Job], asked: Sequence[str] = ()) -> list[list[Answer]]:
    return _run_modules(jobs, asked, [_export(model, asked, "javascript") for model, _ in jobs])


def run_jsonlogic(jobs: Sequence[Job], asked: Sequence[str] = ()) -> list[list[Answer]]:
    """The package json-logic-js is found as Node.js finds it from the current folder."""

    def module(model: RuleList) -> str:
        rule, names = _export(model, asked, "jsonlogic"), [output.name for output in _outputs(model, asked)]
        arguments = json.dumps([str(Path.cwd() / "rules"), rule, names])
        return f"const [place, rule, names] = {arguments};\n{template_source('verify/jsonlogic.js')}"

    return _run_modules(jobs, asked, [module(model) for model, _ in jobs])


def _run_modules(jobs: Sequence[Job], asked: Sequence[str], modules: Sequence[str]) -> list[list[Answer]]:
    sources = {f"rules{at}.mjs": module for at, module in enumerate(modules)}
    return _run(jobs, asked, sources | {"run.mjs": template_source("verify/run.js")}, [["node", "run.mjs"]])


def run_zen(jobs: Sequence[Job], asked: Sequence[str] = ()) -> list[list[Answer]]:
    """A row goes in as JSON text, since ZEN rounds the floats of a dict."""
    answers = []
    with _engine("zen", "zen-engine") as zen:
        for model, rows in jobs:
            decision = zen.ZenEngine().create_decision(_export(model, asked, "zen"))
            cases = (json.dumps(dict(zip(_names(model), map(_as_json, row), strict=True))) for row in rows)
            results, names = (
                (decision.evaluate(case)["result"] for case in cases),
                [each.name for each in _outputs(model, asked)],
            )
            answers.append([tuple(map(result.get, names)) for result in results])
    return answers


def run_clips(jobs: Sequence[Job], asked: Sequence[str] = ()) -> list[list[Answer]]:
    answers: list[list[Answer]] = []
    with _engine("clips", "clipspy") as clips, tempfile.TemporaryDirectory(prefix="rulegen-") as folder:
        for model, rows in jobs:
            (file := Path(folder, "rules.clp")).write_bytes(_export(model, asked, "clips").encode())
            (shell := clips.Environment()).load(str(file))
            slots, outputs = list(slot_names(model).values()), _outputs(model, asked)
            answers.append([])
            for row in rows:
                shell.reset()
                shell.find_template("case").assert_fact(**dict(zip(slots, map(_as_json, row), strict=True)))
                shell.run()
                (fact,) = map(dict, shell.find_template("decision").facts())
                answers[-1].append(
                    tuple(
                        fact[each.name] == "TRUE" if each.kind(model) is Kind.BOOLEAN else fact[each.name]
                        for each in outputs
                    )
                )
    return answers


def run_formula(jobs: Sequence[Job], asked: Sequence[str] = ()) -> list[list[Answer]]:
    """Each list gets a sheet, with a formula for each output, and LibreOffice works them out."""
    with tempfile.TemporaryDirectory(prefix="rulegen-") as folder:
        with xlsxwriter.Workbook(Path(folder, "rules.xlsx"), {"use_future_functions": True}) as workbook:
            for model, rows in jobs:
                _add_table(workbook.add_worksheet(), model, rows, _outputs(model, asked))
        profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
        _call(["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "done", "rules.xlsx"], folder)
        with CalamineWorkbook.from_path(Path(folder, "done", "rules.xlsx")) as done:
            sheets = [done.get_sheet_by_index(at, load_merged_cells=False).to_python()[1:] for at in range(len(jobs))]
    return [
        [tuple(cast(Answer, row[: len(_outputs(model, asked))])) for row in sheet]
        for sheet, (model, _) in zip(sheets, jobs, strict=True)
    ]


def _add_table(sheet: Any, model: RuleList, rows: Sequence[Record], outputs: Sequence[Output]) -> None:
    headings = [*(f"rulegen {output.name}" for output in outputs), *_names(model)]
    sheet.add_table(
        0,
        0,
        len(rows),
        len(headings) - 1,
        {"columns": [{"header": name} for name in headings], "name": f"rows_{sheet.index}"},
    )
    # A file spells out the reference that a person types as [@[name]].
    this_row = partial(
        re.sub,
        r'("[^"]*")|\[@(\[(?:\'.|[^]])*\])\]',
        lambda found: found[1] or f"rows_{sheet.index}[[#This Row],{found[2]}]",
    )
    formulas = [this_row(model.export("formula", only=output.name).strip()) for output in outputs]
    for at, row in enumerate(rows, 1):
        for column, formula in enumerate(formulas):
            sheet.write_formula(at, column, formula, None, "")
        for column, value in enumerate(row, len(formulas)):
            if value is not None and value == value:
                write_cell(sheet, at, column, value, None)


def in_cells(rows: Iterable[Record]) -> list[Record]:
    """Return rows as a sheet can hold them: with a threshold's neighbours at 14 digits, and no empty text.

    LibreOffice drops the tabs from a cell of several lines.
    """

    def held(value: Any) -> Any:
        if not isinstance(value, float) or not math.isfinite(value) or fits_a_cell(value):
            return (
                None if value == "" else value.replace("\t", "") if isinstance(value, str) and "\n" in value else value
            )
        near = float(f"{value:.15g}")
        return float(f"{near + math.copysign(near * 1e-13, value - near):.15g}")

    return [
        row for row in (tuple(map(held, row)) for row in rows) if all(fits_a_cell(each) for each in row if each == each)
    ]


@contextmanager
def _engine(module: str, package: str) -> Iterator[Any]:
    if find_spec(module) is None:
        raise EngineError(f'This needs the package "{package}". Install it with pip.')
    try:
        yield import_module(module)
    except RulegenError:
        raise
    except Exception as error:  # These packages have no base class for their errors.
        raise EngineError(f"{package} failed on the export: {str(error)[:2000]}") from error


def _as_json(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime.date) else value if value == value else None


def run_java(jobs: Sequence[Job], asked: Sequence[str] = ()) -> list[list[Answer]]:
    sources = {
        f"Rules{at}.java": _export(model, asked, "java", class_name=f"Rules{at}") for at, (model, _) in enumerate(jobs)
    }
    members = (",".join(output.member for output in _outputs(model, asked)) for model, _ in jobs)
    sources["Run.java"] = template_source("verify/Run.java.j2")
    return _run(jobs, asked, sources, [["javac", *sources], ["java", "-cp", ".", "Run", *members]])


RUNTIMES: dict[str, Callable[[Sequence[Job], Sequence[str]], list[list[Answer]]]] = {
    "python": run_python,
    "javascript": run_javascript,
    "java": run_java,
    "zen": run_zen,
    "jsonlogic": run_jsonlogic,
    "clips": run_clips,
    "formula": run_formula,
}


def _run(
    jobs: Sequence[Job], asked: Sequence[str], sources: dict[str, str], commands: list[list[str]]
) -> list[list[Answer]]:
    """The last command reads rows0.txt, rows1.txt and so on, and prints a line of outputs for each row."""
    with tempfile.TemporaryDirectory(prefix="rulegen-") as folder:
        for name, source in sources.items():
            Path(folder, name).write_bytes(source.encode())
        for at, (model, rows) in enumerate(jobs):
            lines = (",".join(map(_encode, row)) for row in (_names(model), *rows))
            Path(folder, f"rows{at}.txt").write_bytes("".join(f"{line}\n" for line in lines).encode())
        printed = iter([_call(command, folder) for command in commands][-1].splitlines())
    return [[_decode(next(printed), model, asked) for _ in rows] for model, rows in jobs]


def _call(command: list[str], folder: str) -> str:
    program = shutil.which(command[0])
    if program is None:
        needed = {"node": "Node.js", "soffice": "LibreOffice"}.get(command[0], "a Java development kit")
        raise EngineError(f'There is no "{command[0]}" on the PATH. Install {needed} to run this export.')
    done = subprocess.run(
        [program, *command[1:]], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise EngineError(f"{command[0]} failed on the export:\n{done.stderr.strip()[:2000]}")
    return done.stdout


def _export(model: RuleList, asked: Sequence[str], to: str, class_name: str | None = None) -> str:
    return model.export(to, class_name=class_name, outputs=known_outputs(model, asked))


def _outputs(model: RuleList, asked: Sequence[str]) -> tuple[Output, ...]:
    return outputs_with(model, known_outputs(model, asked))


def _names(model: RuleList) -> list[str]:
    return [declared.name for declared in model.used_inputs]


def _encode(value: Any) -> str:
    """Write a letter for the type and then the value. Text goes as Base64, so no quoting of the export's is used."""
    if value is None:
        return "-"
    if isinstance(value, str):
        return "t" + base64.b64encode(value.encode()).decode()
    if isinstance(value, datetime.date):
        return "d" + value.isoformat()
    return ("b" if isinstance(value, bool) else "n") + json.dumps(value)


def _decode(line: str, model: RuleList, asked: Sequence[str]) -> Answer:
    texts = (base64.b64decode(part).decode() for part in line.split(","))
    return tuple(
        text if output.kind(model) is Kind.TEXT else json.loads(text, parse_int=float if len(text) > 15 else int)
        for output, text in zip(_outputs(model, asked), texts, strict=True)
    )
