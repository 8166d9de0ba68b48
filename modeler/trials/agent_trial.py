"""Runs a draft agent on a prompt, on the real engine and in memory. Nothing is stored.

The model and the tools that only read are called for real. A write is never sent: the model is told so.
Approvals are given at once, since nothing that they guard can happen. A question is put to nobody.
"""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from django.db.models import Q

from kirto.accounts.models import User
from kirto.calls.authority import ServerAuthority
from kirto.calls.in_memory import send_with_retries
from kirto.calls.outcomes import Answer
from kirto.calls.send import Stopped
from kirto.connectors import prepare
from kirto.engine import Case, Library, Reference
from kirto.engine.agent import Agent
from kirto.engine.entries import Entry, JobCreated, TaskOpened
from kirto.engine.inputs import CompleteTask, Input, StartCase
from kirto.engine.values import Value
from kirto.files.custody import StoredFiles
from kirto.files.sources import FileSource, ScratchFiles
from modeler.trials import published

LONGEST = timedelta(minutes=2)
NOT_SENT = Answer(
    "failure",
    code="NOT_SENT_IN_TRIAL",
    message="This is a trial, so a call that changes something is not sent.",
)
NOBODY_ASKED = "This is a trial, so nobody is asked. Go on without an answer."
PROCESS = """<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:kirto="urn:kirto:flow:1">
  <process id="trial">
    <startEvent id="start"/>
    <sequenceFlow id="flow" sourceRef="start" targetRef="agent"/>
    <serviceTask id="agent"><extensionElements><kirto:taskDefinition type="agent:run">
      <kirto:input name="agentRef" value="{agent}"/>
      <kirto:input name="prompt" value="=trialPrompt"/>
      <kirto:input name="files" value="=trialFiles"/>
      <kirto:output name="trialResult"/>
    </kirto:taskDefinition></extensionElements></serviceTask>
  </process>
</definitions>"""


def try_agent(
    agent: Agent, content: str, prompt: str, files: list[Value], variables: dict[str, Value], by: User
) -> tuple[Case, list[Entry]]:
    """Raises MissingDefinition when the agent names a connection that is not published."""
    # With no case to narrow them, a case-mode agent is offered all that its allowlist covers.
    seconds = min(agent.deadline_seconds or LONGEST.total_seconds(), LONGEST.total_seconds())
    changes = {"caseMode": False, "deadlineSeconds": seconds, "approvers": {}}
    changes["asks"] = None if agent.asks is None else {}
    draft = json.dumps(json.loads(content) | changes).encode()
    process = PROCESS.format(agent=agent.name).encode()
    library = Library(
        [*published.connection_files(agent), ("trial.agent.json", draft), ("trial.bpmn", process)]
    )
    root, case = Reference("process", "trial"), Case(library.source)
    given = {**variables, "trialPrompt": prompt, "trialFiles": files}
    entries = case.take(
        StartCase(f"trial-{uuid4()}", root, library.pins(root), given, at=_now(), by=by.username)
    )
    uploads = ScratchFiles(StoredFiles(Q(uploader=by.username)))
    while input := _next_input(case, by, uploads):
        entries += case.take(input)
    return case, entries


def _next_input(case: Case, by: User, files: FileSource) -> Input | None:
    for wait in case.state.waits.values() if not case.state.incidents else ():
        if isinstance(wait, TaskOpened):
            given = {"answer": NOBODY_ASKED} if wait.purpose == "question" else {"approved": True}
            return CompleteTask(wait.id, given, at=_now())
        if isinstance(wait, JobCreated):
            return _answer(case, wait, by, files).input(wait.id, _now())
    return None


def _answer(case: Case, job: JobCreated, by: User, files: FileSource) -> Answer:
    call = prepare(job, case.state, case.models)
    if call.writes:
        return NOT_SENT
    # A trial is no case, so Gate must not be told of one. Somebody is waiting, so nothing is tried twice.
    owner = published.owner_of(call.connection.name) if call.connection else None
    authority = ServerAuthority(tester=by)
    answer = send_with_retries(replace(call, case_id="", owner=owner, files=files), authority, retries=0)
    if isinstance(answer, Stopped):
        return Answer("failure", code="CALL_STOPPED", message=f"Nothing was sent, because {answer.reason}.")
    if not answer.code:
        authority.pair_tested()
    return answer


def _now() -> datetime:
    return datetime.now(UTC)
