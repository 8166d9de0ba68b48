"""`kirto pull`, and `kirto deploy` of what it wrote. The commands run in the test's own process."""

import pytest
from typer.testing import CliRunner

from kirto.accounts import workspaces
from kirto.engine import Reference
from kirto.workspaces import within
from kirto_web import boot
from kirto_web.cli import app
from modeler import drafting
from modeler.models import SavedScenario, Version
from modeler.publishing import publish
from tests.support.diagrams import connection
from tests.support.inbox import case_file, form_file, human_task, process_file, user_task


@pytest.fixture
def kirto(runtime, monkeypatch):
    monkeypatch.setattr(boot, "prepare", lambda: None)

    def run(*arguments, status=0):
        with within("default"):
            result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


def contents(folder):
    return {
        each.relative_to(folder).as_posix(): each.read_bytes()
        for each in folder.rglob("*.*")
        if each.is_file()
    }


def test_what_is_pulled_passes_its_scenarios_and_goes_to_production_unchanged(runtime, kirto, tmp_path):
    name, xml = process_file("check", user_task("check", "Prüfen", form="note"))
    latin = f'<?xml version="1.0" encoding="ISO-8859-1"?>\r\n{xml.decode()}\r\n'.encode("latin-1")
    files = [
        (name, latin),
        form_file("note"),
        case_file(human_task("a"), key="c"),
        connection("b", "${env.B}"),
    ]
    runtime.publish(*files)
    draft = Version.objects.get(key="p").draft
    for steps in ([], [{"complete": "check"}]):
        runtime.post(f"models/{draft.id}/scenarios", {"name": "Über/all", "steps": steps})
    drafting.create("unpublished.form", form_file("unpublished")[1], "ada")

    test, production = tmp_path / "test", tmp_path / "production"
    kirto("pull", test)
    pulled = contents(test)
    assert pulled.items() >= dict(files).items()
    assert pulled.keys() - dict(files).keys() == {
        ".kirto-pull",
        "p.bpmn.uberall.scenario.yaml",
        "p.bpmn.uberall.2.scenario.yaml",
    }
    assert "up to date" in kirto("pull", test)
    assert "2 passed, 0 failed" in kirto("test", test)
    assert "Everything is published already" in kirto("deploy", test)
    assert SavedScenario.objects.count() == 2

    workspaces.add("production", None)
    kirto("deploy", test, "--workspace", "production")
    kirto("pull", production, "--workspace", "production")
    assert contents(production) == pulled

    edited = test / "p.bpmn.uberall.scenario.yaml"
    edited.write_bytes(edited.read_bytes() + b"# Reviewed.\n")
    assert "p.bpmn.uberall.scenario.yaml: saved" in kirto("deploy", test)
    assert sorted("Reviewed" in each.text for each in SavedScenario.objects.all()) == [False, True]


def test_a_pull_removes_what_was_retired_and_loses_no_edit(runtime, kirto, tmp_path):
    runtime.publish(form_file("old"), form_file("kept"))
    (tmp_path / "README.md").write_text("Mine.")
    kirto("pull", tmp_path)
    publish([], runtime.admin, retires=[Reference("form", "old")])
    (tmp_path / "kept.form").write_text("My edit.")
    before = contents(tmp_path)
    assert "kept.form has changes of its own" in kirto("pull", tmp_path, status=1)
    assert contents(tmp_path) == before
    kirto("pull", tmp_path, "--force")
    assert contents(tmp_path).keys() == {".kirto-pull", "README.md", "kept.form"}


def test_awkward_names_stay_inside_the_folder_and_what_cannot_be_written_is_said(runtime, kirto, tmp_path):
    for key in ("one", "two"):
        draft = drafting.create("same.form", form_file(key)[1], "ada")
        publish([draft.file], runtime.admin, drafts=[draft])
    kirto("pull", tmp_path)
    assert contents(tmp_path).keys() == {".kirto-pull", "one/same.form", "two/same.form"}
    assert "Everything is published already" in kirto("deploy", tmp_path)

    runtime.publish(("../up.form", form_file("up")[1]), ("renamed.form", form_file("before")[1]))
    renamed = Version.objects.get(key="before").draft
    publish([("renamed.form", form_file("after")[1])], runtime.admin, drafts=[renamed])
    said = kirto("pull", tmp_path, status=1)
    assert "form 'before' is left out" in said and "written as _._up.form" in said
