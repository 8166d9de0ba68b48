from tests.support.inbox import Person


def test_a_view_is_its_owners_until_it_is_shared_with_one_of_their_groups(runtime):
    ann, bob = (Person(runtime, name, groups=["finance"]) for name in ("ann", "bob"))
    eve, manager = Person(runtime, "eve", groups=["legal"]), Person(runtime, "max", "manager")

    def save(expect=201, **more):
        view = {"list": "cases", "name": "Large", "query": "field.amount.gte=1000", **more}
        return runtime.post("views", view, user=ann.user, expect=expect)

    def seen():
        return [len(each.get("views?list=cases")["results"]) for each in (ann, bob, eve, manager)]

    id = save()["id"]
    assert (seen(), ann.get("views?list=tasks")["results"]) == ([1, 0, 0, 0], [])
    save(group="legal", expect=403)
    assert (save(group="finance", query="status=running")["id"], seen()) == (id, [1, 1, 0, 1])
    assert bob.get("views")["results"][0]["query"] == "status=running"
    for person, status in ((eve, 404), (bob, 403), (manager, 204)):
        runtime.request("DELETE", f"views/{id}", user=person.user, expect=status)
    assert seen() == [0, 0, 0, 0]
