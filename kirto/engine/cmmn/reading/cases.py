"""Reading a case: its stages, its planning tables, and the checks that need all of it."""

from collections.abc import Iterator

from msgspec.structs import replace

from kirto.engine import not_by
from kirto.engine.cmmn.human_tasks import tasks_named
from kirto.engine.cmmn.lifecycle import transitions_of
from kirto.engine.cmmn.model import CaseModel, Choice, Criterion, Item, Stage
from kirto.engine.cmmn.reading.criteria import Criteria
from kirto.engine.cmmn.reading.index import Index, description_of, name_of
from kirto.engine.cmmn.reading.items import KINDS, read_item, refuse_listeners
from kirto.engine.cmmn.reading.tasks import case_parameters
from kirto.engine.documents import Unreadable
from kirto.engine.expressions import Expression
from kirto.engine.extensions import reviews, setting
from kirto.engine.extensions.lookup import is_true
from kirto.engine.work import HumanWork
from kirto.engine.xml import Element, local_name

MAX_DEPTH = 64


def read_case(index: Index, case: Element, plan_model: Element) -> CaseModel:
    return _Reader(index, case).read(case, plan_model)


class _Reader:
    def __init__(self, index: Index, case: Element) -> None:
        self.index, self.findings = index, index.findings
        self.criteria = Criteria(index, case)
        self.definitions = {
            each.get("id"): each for each in case.iter(*(f"{{*}}{name}" for name in (*KINDS, "planFragment")))
        }
        self.items: dict[str, Item] = {}
        self.stages: dict[str, Stage] = {}
        self.tables: dict[str, tuple[Choice, ...]] = {}
        # The definitions that have been entered, and the stages among them that are still being read.
        self.entered: set[str] = set()
        self.nesting: list[str] = []
        self.unread_tables: list[tuple[str, Element]] = []

    def read(self, case: Element, plan_model: Element) -> CaseModel:
        id = plan_model.get("id") or f"{case.get('id')}.plan"
        root = Item(
            id=id,
            name=name_of(plan_model) or name_of(case) or id,
            kind="case",
            type="casePlanModel",
            definition=id,
            definition_name=name_of(case),
            description=description_of(plan_model, case),
            exit=self.criteria.of(plan_model, id, exit=True, stage=True),
            mappings=case_parameters(self.index, case, self.criteria.file),
        )
        for owner in (case, plan_model):
            refuse_listeners(self.index, owner)
        self._enter(plan_model, id, stage=True)
        # Tables come last, as a discretionary item may well be of the stage that offers it.
        for owner_id, table in self.unread_tables:
            self.tables[owner_id] = tuple(self._choices(table, (), ()))
        self._check_on_parts(root)
        self._check_reachable()
        self._resolve_reviews()

        exits = [criterion for item in (root, *self.items.values()) for criterion in item.exit]
        entries = [criterion for item in self.items.values() for criterion in item.entry]
        hearers: dict[tuple[str, str], list[Criterion]] = {}
        for criterion in exits + entries:
            for heard in dict.fromkeys((part.source, part.event) for part in criterion.on_parts):
                hearers.setdefault(heard, []).append(criterion)
        model = CaseModel(
            root,
            self.items,
            self.stages,
            self.tables,
            self.criteria.file,
            {heard: tuple(criteria) for heard, criteria in hearers.items()},
            tuple(entries),
            tuple(exits),
            setting(case, "initiatorVariableName"),
        )
        self._check_not_by(model)
        return model

    def _check_not_by(self, model: CaseModel) -> None:
        for id, item in self.items.items():
            if isinstance(item.work, HumanWork):
                for message in not_by.faults(item.work.not_by, lambda name: tasks_named(model, name)):
                    self.findings.error(self.index.elements[id], message)

    def _resolve_reviews(self) -> None:
        """`reviews` names a plan item, or a definition that only one item has."""
        for id, item in self.items.items():
            if isinstance(item.work, HumanWork) and item.work.reviews and item.work.reviews not in self.items:
                named = [each.id for each in self.items.values() if each.definition == item.work.reviews]
                if len(named) == 1:
                    self.items[id] = replace(item, work=replace(item.work, reviews=named[0]))
        steps = {id: (item.work, item.mappings) for id, item in self.items.items()}
        for id, item in self.items.items():
            if isinstance(item.work, HumanWork) and item.work.reviews:
                for message in reviews.faults(item.work, steps):
                    self.findings.error(self.index.elements[id], message)

    def _enter(self, definition: Element, id: str, stage: bool) -> None:
        if id in self.entered:
            return
        self.entered.add(id)
        self.unread_tables += [(id, table) for table in definition.iterchildren("{*}planningTable")]
        if stage:
            if len(self.nesting) >= MAX_DEPTH:
                raise Unreadable(
                    f"stages are nested deeper than the limit of {MAX_DEPTH}", definition.sourceline
                )
            self.nesting.append(id)
            condition = self.findings.condition(definition, setting(definition, "autoCompleteCondition"))
            auto_complete = is_true(definition.get("autoComplete")) or condition or False
            self.stages[id] = Stage(self._plan_items(definition), auto_complete)
            self.nesting.pop()

    def _plan_items(self, container: Element) -> tuple[str, ...]:
        return tuple(id for each in container.iterchildren("{*}planItem") for id in self._item(each))

    def _item(self, element: Element) -> tuple[str, ...]:
        """The item's own id or, for a plan fragment, the ids of the items in it. None if it is unsound."""
        id, reference = element.get("id", "").strip(), element.get("definitionRef", "").strip()
        definition = self.definitions.get(reference)
        if not id:
            self.findings.error(element, "a plan item needs an id")
        elif definition is None:
            found = f"refers to '{reference}', which this case does not define"
            self.findings.error(element, f"the item '{id}' {found if reference else 'has no definition'}")
        elif reference in self.nesting:
            self.findings.error(
                element, f"the item '{id}' contains itself, so it would never finish starting"
            )
        elif local_name(definition) == "planFragment":
            self.nesting.append(reference)
            ids = self._plan_items(definition) if len(self.nesting) <= MAX_DEPTH else ()
            self.nesting.pop()
            return tuple(dict.fromkeys(ids))
        else:
            if id not in self.items:
                item = self.items[id] = read_item(self.index, self.criteria, element, id, definition)
                self._enter(definition, reference, stage=item.kind == "stage")
            return (id,)
        return ()

    def _choices(
        self, table: Element, rules: tuple[Expression, ...], roles: tuple[tuple[str, ...], ...]
    ) -> Iterator[Choice]:
        """An item applies when all of its rules hold, and all of those of the tables around it."""
        rules, roles = rules + self._rules(table), roles + self._roles(table)
        for row in table.iterchildren("{*}discretionaryItem", "{*}planningTable"):
            if local_name(row) == "planningTable":
                yield from self._choices(row, rules, roles)
            elif items := self._item(row):
                id, definition = (
                    row.get("id", "").strip(),
                    self.definitions[row.get("definitionRef", "").strip()],
                )
                name = name_of(row) or name_of(definition) or id
                description = description_of(row, definition)
                yield Choice(id, name, items, rules + self._rules(row), roles + self._roles(row), description)

    def _roles(self, row: Element) -> tuple[tuple[str, ...], ...]:
        roles = self.index.roles(row)
        return (roles,) if roles else ()

    def _rules(self, row: Element) -> tuple[Expression, ...]:
        conditions = []
        for reference in row.get("applicabilityRuleRefs", "").split():
            rule = self.index.find(reference, "applicabilityRule")
            if rule is None:
                self.findings.error(row, f"there is no applicability rule '{reference}'")
            elif condition := self.index.condition(rule):
                conditions.append(condition)
        return tuple(conditions)

    def _check_on_parts(self, root: Item) -> None:
        for element, part in self.criteria.plan_item_parts:
            source = root if part.source == root.id else self.items.get(part.source)
            if source is None:
                self.findings.warning(element, f"the on-part listens to '{part.source}', which is in no plan")
            elif part.event not in (events := transitions_of(source.kind)):
                known = part.event in transitions_of("task") | transitions_of("milestone") | {"close"}
                expected = ", ".join(sorted(events))
                message = f"'{source.name}' has the events {expected}; the on-part waits for '{part.event}'"
                (self.findings.warning if known else self.findings.error)(element, message)

    def _check_reachable(self) -> None:
        """An item is out of reach if each of its entry criteria waits for an item that is."""
        waiting = {id: item for id, item in self.items.items() if item.entry}
        dependants: dict[str, list[str]] = {}
        for id, item in waiting.items():
            for part in (part for criterion in item.entry for part in criterion.on_parts):
                dependants.setdefault(part.source, []).append(id)
        unstarted = ("create", "exit", "parentTerminate", "parentSuspend", "parentResume", "terminate")
        queue = list(waiting)
        for id in queue:
            if id in waiting and any(
                all(part.source not in waiting or part.event in unstarted for part in criterion.on_parts)
                for criterion in waiting[id].entry
            ):
                del waiting[id]
                queue += dependants.get(id, ())
        for id, item in waiting.items():
            message = f"'{item.name}' can never start: its entry criteria wait for items that cannot either"
            self.findings.warning(self.index.elements[id], message)
