import pytest

from tests.support.inbox import Person, process_file, user_task


@pytest.fixture
def ann(runtime):
    task = user_task("review", "Review", candidateGroups="finance", dueIn="=due", priority="=priority")
    runtime.publish(process_file("review", task))
    for key, due, priority in (
        ("later", "P3D", 50),
        ("undated 100%", None, 90),
        ("late", "2001-01-01T00:00:00Z", 50),
        ("Soon", "PT1H", 10),
    ):
        runtime.start("p", key, due=due, priority=priority)
    return Person(runtime, "ann", groups=["finance"])


def keys(person, query):
    """Follows the list page by page, one task at a time."""
    found, path = [], f"tasks?limit=1&{query}"
    while path:
        page = person.get(path)
        found += [task["business_key"].split()[0] for task in page["results"]]
        path = page["next"] and page["next"].partition("/api/v1/")[2]
    return " ".join(found)


def test_tasks_sort_by_age_due_date_and_priority(ann):
    assert {sort: keys(ann, f"sort={sort}") for sort in ("oldest", "newest", "due", "priority")} == {
        "oldest": "later undated late Soon",
        "newest": "Soon late undated later",
        "due": "late Soon later undated",
        "priority": "undated late later Soon",
    }


def test_tasks_are_searched_and_filtered(ann):
    wanted = {
        "search=review+SOON": "Soon",
        "search=%25": "undated",
        "search=%00": "",
        "only=overdue": "late",
        "only=due_soon": "late Soon",
        "only=urgent": "undated",
        "only=agent": "",
        "definition=other": "",
        "element=review&definition=p": "later undated late Soon",
    }
    assert {query: keys(ann, query) for query in wanted} == wanted
    assert "sort" in ann.get("tasks?sort=sideways", expect=400)["detail"]


def test_a_task_is_unread_until_opened_and_again_when_handed_over(runtime, ann):
    bob, task = Person(runtime, "bob", groups=["finance"]), ann.tasks()[0]["id"]
    ann.do(task, "seen", 204), ann.do(task, "seen", 204)
    assert ann.get("tasks/counts") == {
        "open": 4,
        "mine": 0,
        "groups": 4,
        "unread": 3,
        "overdue": 1,
        "snoozed": 0,
    }
    assert [each["unread"] for each in ann.tasks()] == [False, True, True, True]
    bob.do(task, "claim")
    assert keys(ann, "only=unread") == "undated late Soon"
    bob.do(task, "reassign", assignee="ann")
    assert ann.get("tasks/counts") == {
        "open": 4,
        "mine": 1,
        "groups": 3,
        "unread": 4,
        "overdue": 1,
        "snoozed": 0,
    }
