"""Runs exported code on its real runtime. Several lists can share one start, which is the slow part."""

import base64
import datetime
import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from rulegen.backends.database import Record
from rulegen.errors import EngineError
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
    sources = {f"rules{at}.mjs": _export(model, asked, "javascript") for at, (model, _) in enumerate(jobs)}
    sources["run.mjs"] = template_source("verify/run.js")
    return _run(jobs, asked, sources, [["node", "run.mjs"]])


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
        needed = "Node.js" if command[0] == "node" else "a Java development kit"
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
