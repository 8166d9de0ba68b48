"""`kirto plan run`: run an MPLP plan as a case, without a server."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn
from uuid import uuid4

import typer

from kirto.workspaces import DEFAULT
from kirto_web import boot, trust
from kirto_web.workspace_option import prepare_in

if TYPE_CHECKING:
    from cases.plans.mplp.export import PlanTracer
    from cases.plans.offline import Runner
    from kirto.calls.send import Authority
    from kirto.engine import Library, State
    from kirto.engine.entries import TaskOpened
    from kirto.engine.values import Value

BY = "(command line)"
DEFINITIONS_HINT = (
    "The default agents need OPENAI_API_KEY or ANTHROPIC_API_KEY. Other agents and connections are read from "
    "the folder of the bindings file."
)


def register(app: typer.Typer) -> None:
    plan = typer.Typer(no_args_is_help=True, help="Agent plans in MPLP.")
    plan.command("run")(run)
    app.add_typer(plan, name="plan")


def run(
    context: Annotated[Path, typer.Argument(help="An MPLP context.", metavar="CONTEXT")],
    out: Annotated[Path, typer.Option(help="Write the documents and the record here.", metavar="DIR")],
    plan: Annotated[
        Path | None, typer.Argument(help="An MPLP plan. With none, an agent writes it.", metavar="[PLAN]")
    ] = None,
    bindings: Annotated[Path | None, typer.Option(help="What each role does.", metavar="FILE")] = None,
    outputs: Annotated[
        Path | None, typer.Option(help="A result for each step id. Nothing is then called.", metavar="FILE")
    ] = None,
) -> None:
    """Run a plan, and write its MPLP documents and its record. Exits with 1 unless it completes."""
    from cases.plans import environment, offline
    from cases.plans.bindings import checked_bindings
    from cases.plans.compile.first_input import prepare
    from cases.plans.documents import Invalid
    from kirto.files.local import resolved
    from kirto.files.sources import ScratchFiles

    files = {"context": context, "plan": plan, "bindings": bindings, "outputs": outputs}
    given = {name: _read(path) for name, path in files.items() if path}
    scratch = ScratchFiles()
    # A plan may come from anywhere, so it is never allowed to name a file of this machine.
    for name, path in (("bindings", bindings), ("outputs", outputs)):
        try:
            given |= {name: resolved(given[name], path.parent, scratch.add)} if path else {}
        except ValueError as error:
            _refuse(_line(f"{path}: {error}"))
    library = _definitions(bindings, [] if outputs else environment.default_agents())
    try:
        start, made = prepare(
            *(str(uuid4()), given["context"], given.get("plan"), checked_bindings(given.get("bindings", {}))),
            *(library.latest.values(), library.source),
            at=offline.now(),
            by=BY,
            predetermined=outputs is not None,
        )
    except Invalid as invalid:
        lines = [f"{files[f.document] or f.document}: {f.path}: {f.message}" for f in invalid.findings]
        lacking = "there is no agent" in str(invalid) or "there is no connection" in str(invalid)
        _refuse("\n".join(map(_line, [*lines, DEFINITIONS_HINT] if lacking else lines)), 1)
    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / "record.jsonl").touch()
    except OSError as error:
        _refuse(f"{out} cannot hold the results: {error.strerror}")

    runner = offline.Runner(start, library.contents | made, scratch)
    try:
        if outputs is None:
            runner.run(environment.EnvironmentAuthority(_installation()), _ask)
        else:
            runner.run_on(given["outputs"])
    except KeyboardInterrupt:
        runner.stop("The run was interrupted.")
    story = _write(runner, out)
    scratch.write_into(out / "files")
    _report(story, out)
    raise typer.Exit(0 if story.status == "completed" else 1)


def _installation() -> "Authority | None":
    """None is made for the sake of its stop switches."""
    if not boot.installed():
        return None
    prepare_in(os.environ.get("KIRTO_WORKSPACE", DEFAULT))
    from kirto.calls.authority import ServerAuthority

    return ServerAuthority()


def _refuse(message: str, status: int = 2) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(status)


def _read(path: Path) -> "dict[str, Value]":
    from cases.plans.documents import parse
    from kirto.engine.documents import MAX_FILE_BYTES

    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            _refuse(f"{path} is larger than the limit of 20 MB")
        document = parse(content)
    except OSError as error:
        _refuse(f"{path} cannot be read: {error.strerror}")
    except ValueError as error:
        _refuse(f"{path} is not JSON: {error}")
    if not isinstance(document, dict):
        _refuse(f"{path}: $: expected a JSON object")
    return document


def _definitions(bindings: Path | None, defaults: list[tuple[str, bytes]]) -> "Library":
    from kirto.engine import Library

    library = Library()
    beside = sorted(bindings.parent.glob("*.json")) if bindings else []
    try:
        own = [
            (p.name, p.read_bytes()) for p in beside if p.name.endswith((".agent.json", ".connection.json"))
        ]
    except OSError as error:
        _refuse(f"{error.filename} cannot be read: {error.strerror}")
    for name, content in defaults + own:
        if errors := library.add(name, content).errors:
            _refuse("\n".join(f"{name}: {problem.message}" for problem in errors))
    return library


def _line(text: object) -> str:
    """Text from a plan or a model, without what a terminal would act on."""
    return "".join(each if each.isprintable() else " " for each in str(text))


def _ask(task: "TaskOpened", state: "State") -> "dict[str, Value] | None":
    from cases.plans.compile.rounds import CONFIRM
    from kirto.engine.state import Variables
    from kirto.engine.values import dumps

    variables = Variables(state, state.nodes[task.node])
    try:
        if task.element == CONFIRM:
            _show(variables["plan"])
        elif task.purpose == "task":
            typer.echo(_line(variables["task"]))
            for name, value in variables.get("inputs", {}).items():
                typer.echo(_line(f"  {name}: {dumps(value).decode()}"))
            return {"result": typer.prompt("Result", default="", show_default=False)}
        elif task.purpose == "question":
            typer.echo(_line(f"{task.name}: {task.details['question']}"))
            return {"answer": typer.prompt("Answer")}
        else:
            typer.echo(_line(f"{task.name}: {dumps(task.details).decode()}"))
        if typer.confirm("Approve?"):
            return {"approved": True}
        return {"approved": False, "reason": typer.prompt("Reason", default="", show_default=False)}
    except typer.Abort:
        typer.echo()
        return None


def _show(plan: "Value") -> None:
    numbers = {step["step_id"]: str(number) for number, step in enumerate(plan["steps"], 1)}
    typer.echo(_line(f"{plan['title']}: {plan['objective']}"))
    for step in plan["steps"]:
        after = ", ".join(numbers[id] for id in step.get("dependencies", ()))
        how = step.get("agent_role", "agent") + (after and f", after {after}")
        typer.echo(_line(f"{numbers[step['step_id']]:>3}. {step['description']} ({how})"))


def _write(runner: "Runner", out: Path) -> "PlanTracer":
    from cases.plans.mplp.export import NAMES, PlanTracer, as_file, documents_of, traced

    story = traced(runner.recording.steps, runner.sources.__getitem__)
    assert isinstance(story, PlanTracer)
    signer = trust.folder_signer()
    (out / "record.jsonl").write_bytes(b"".join(runner.recording.export(signer).lines()))
    if signer is None:
        typer.echo(trust.THROWAWAY, err=True)
    documents = documents_of(story)
    for name in NAMES:
        if name in documents:
            (out / f"{name}.json").write_bytes(as_file(documents[name]))
        else:
            (out / f"{name}.json").unlink(missing_ok=True)
    return story


def _report(story: "PlanTracer", out: Path) -> None:
    for segment in story.segments:
        why = f": {segment.error['code']}: {segment.error.get('message', '')}" if segment.error else ""
        typer.echo(_line(f"{segment.status:<9} {segment.label}{why}"))
    for _, type, data in story.events:
        if type == "incident.raised" and "step_id" not in data:
            typer.echo(_line(f"{data['code']}: {data['message']}"))
    for problem in story.problems:
        typer.echo(_line(f"The agent's plan is not valid: {problem}"))
    ending = (
        "was rejected" if story.outcome == "rejected" else story.status.replace("cancelled", "was cancelled")
    )
    ended = story.record.ended
    why = f" {ended.input.why}" if ended and ended.input.why else ""
    typer.echo(_line(f"The plan {ending}.{why} The documents and the record are in {out}."))
