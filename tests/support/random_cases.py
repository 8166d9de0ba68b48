"""Random CMMN models, and random things for people, workers and the clock to do to them."""

from datetime import timedelta
from decimal import Decimal

from kirto.engine.cmmn.casework import BY_HAND
from kirto.engine.cmmn.inputs import ChangeCaseFile, PlanItem, TransitionPlanItem
from kirto.engine.entries import JobCreated, TaskOpened, TimerSet
from kirto.engine.inputs import CompleteJob, CompleteTask, FireTimer, RetryIncident, SetVariables, ThrowError

WORK_EVENTS = ["complete"] * 6 + ["start", "exit", "enable", "create", "fault", "terminate", "parentSuspend"]
CONDITIONS = ["n &gt; 1", "n = 0", "flag", "not(flag)", "unset"]
JOB = '<extensionElements><kirto:taskDefinition type="worker:any"/></extensionElements>'
TYPES = ["humanTask"] * 4 + ["stage"] * 3 + ["task", "task", "caseTask", "milestone"]
TYPES += ["userEventListener", "timerEventListener"]


class RandomCase:
    def __init__(self, random, key, called=None):
        self.random, self.key, self.called, self.types, self.children = random, key, called, {}, {}
        self._grow(key, 0)

    def _grow(self, stage, depth):
        self.children[stage] = []
        for _ in range(self.random.randint(2 - min(depth, 2), 5 - depth)):
            id, type = f"{self.key}{len(self.types)}", self.random.choice(TYPES)
            if (type == "stage" and depth == 2) or (type == "caseTask" and not self.called):
                type = "humanTask"
            self.types[id] = type
            self.children[stage].append(id)
            if type == "stage":
                self._grow(id, depth + 1)

    def _maybe(self, chance):
        return self.random.random() < chance

    def _condition(self):
        return f"<condition>{self.random.choice(CONDITIONS)}</condition>"

    def _on_part(self):
        if self._maybe(0.15):
            kind, source, event = "caseFileItem", "note", self.random.choice(["create", "update", "replace"])
        else:
            kind, source = "planItem", self.random.choice(list(self.types))
            occurs = self.types[source].endswith(("milestone", "Listener"))
            event = "occur" if occurs else self.random.choice(WORK_EVENTS)
        return f'<{kind}OnPart sourceRef="{source}"><standardEvent>{event}</standardEvent></{kind}OnPart>'

    def _criteria(self, id, side, chance, sentries):
        criteria = ""
        for number in range(self.random.choice([1, 1, 2]) if self._maybe(chance) else 0):
            parts = "".join(self._on_part() for _ in range(self.random.choice([0, 1, 1, 1, 2])))
            if_part = f"<ifPart>{self._condition()}</ifPart>" if not parts or self._maybe(0.2) else ""
            sentries.append(f'<sentry id="{id}{side}{number}">{parts}{if_part}</sentry>')
            criteria += f'<{side}Criterion sentryRef="{id}{side}{number}"/>'
        return criteria

    def _definition(self, id):
        type, attributes, body = self.types[id], "", ""
        if type == "stage":
            attributes, body = f'autoComplete="{str(self._maybe(0.3)).lower()}"', self._contents(id)
        elif type in ("task", "caseTask"):
            attributes = f'isBlocking="{str(self._maybe(0.7)).lower()}"'
            attributes += f' caseRef="{self.called}"' if type == "caseTask" else ""
            body = JOB if type == "task" and self._maybe(0.5) else ""
        elif type == "timerEventListener":
            body = f"<timerExpression>{self.random.choice(['PT1H', 'R3/PT2H'])}</timerExpression>"
        return f'<{type} id="{id}d" {attributes}>{body}</{type}>'

    def _contents(self, stage):
        items, rows, sentries = "", "", []
        for id in self.children[stage]:
            works = not self.types[id].endswith(("milestone", "Listener"))
            rules = "".join(
                f"<{rule}>{self._condition() if self._maybe(0.4) else ''}</{rule}>"
                for rule in ("repetitionRule", "requiredRule", "manualActivationRule")
                if self._maybe(0.2)
            )
            inner = f"<itemControl>{rules}</itemControl>"
            inner += self._criteria(id, "entry", 0 if self.types[id].endswith("Listener") else 0.4, sentries)
            inner += self._criteria(id, "exit", 0.25 if works else 0, sentries)
            if works and self._maybe(0.15):
                rows += f'<discretionaryItem id="{id}" definitionRef="{id}d">{inner}</discretionaryItem>'
            else:
                items += f'<planItem id="{id}" definitionRef="{id}d">{inner}</planItem>'
        definitions = "".join(self._definition(id) for id in self.children[stage])
        return f"{items}{''.join(sentries)}<planningTable>{rows}</planningTable>{definitions}"

    def xml(self):
        sentries = []
        exits = self._criteria("plan", "exit", 0.15, sentries)
        return f"""<definitions xmlns="http://www.omg.org/spec/CMMN/20151109/MODEL"
            xmlns:kirto="urn:kirto:flow:1"><case id="{self.key}">
            <caseFileModel><caseFileItem id="note"/></caseFileModel>
            <casePlanModel id="{self.key}Plan">{self._contents(self.key)}{"".join(sentries)}{exits}
            </casePlanModel></case></definitions>""".encode()


def random_input(random, case, items, now):
    """Something that might happen next. Much of it will be refused."""
    state, at = case.state, now + timedelta(minutes=1)
    node, wait = random.choice(list(state.nodes)), random.choice([None, *state.waits.values()])
    roll = random.random()
    if roll < 0.3 and isinstance(wait, TimerSet):
        return FireTimer(wait.id, at=max(at, wait.due))
    if roll < 0.04 and wait:
        return ThrowError(wait.id, "NO", at=at)
    if roll < 0.3 and isinstance(wait, TaskOpened | JobCreated):
        return (CompleteTask if isinstance(wait, TaskOpened) else CompleteJob)(wait.id, at=at)
    if roll < 0.33 and state.incidents:
        return RetryIncident(random.choice(list(state.incidents)), at=at)
    if roll < 0.37:
        return SetVariables({"n": Decimal(random.randint(0, 3)), "flag": random.random() < 0.5}, node, at=at)
    if roll < 0.42:
        operation = random.choice(["create", "update", "replace", "delete"])
        return ChangeCaseFile(1, "note", operation, str(roll), at=at)
    if roll < 0.6:
        return PlanItem(random.choice([1, node]), random.choice(items), at=at)
    usual = ["manualStart", "occur", "resume", "reactivate", "reenable"]
    return TransitionPlanItem(node, random.choice([*BY_HAND, *usual]), at=at)
