"""Files in the checker, in Play and in scenarios."""

from typer import Typer
from typer.testing import CliRunner

from kirto_web.cli import test as command
from tests.support.checking import problems
from tests.support.diagrams import feel_script, process, user_task
from tests.support.files import PDF, PNG, value_of
from tests.support.inbox import form_file

FORM = form_file(
    "first",
    {"type": "filepicker", "key": "invoice"},
    {"type": "filepicker", "key": "photos", "multiple": True},
)
SCENARIO = """
models: [p.bpmn, first.form]
start: p
variables: {invoice: {$file: samples/März.pdf}}
steps:
  - complete: a
    variables: {photos: [{$file: samples/%s}]}
  - complete: b
  - expect: {variables: {found: [application/pdf, image/png, März.pdf]}}
"""


def model(expression="[invoice.type, photos[1].type, invoice.name]"):
    script = feel_script("b", "found", expression)
    return process(
        "p", user_task("a", form="first"), script, start='<startEvent id="start" kirto:form="first"/>'
    )


def test_the_checker_knows_what_a_file_has():
    assert problems(dict([model(), FORM])) == []
    (misspelt,) = problems(dict([model("photos[1].nmae"), FORM]))
    assert "'name'" in str(misspelt)
    assert problems(dict([model("invoice.name * 2"), FORM]))


def test_a_scenario_names_files_beside_it(tmp_path):
    (tmp_path / "samples").mkdir()
    for name, content in (model(), FORM, ("samples/März.pdf", PDF), ("samples/dent", PNG)):
        (tmp_path / name).write_bytes(content)
    command.register(app := Typer())
    for photo, status, said in (("dent", 0, "1 passed"), ("gone", 1, "samples/gone cannot be read")):
        (tmp_path / "p.scenario.yaml").write_text(SCENARIO % photo)
        ran = CliRunner().invoke(app, [str(tmp_path)])
        assert ran.exit_code == status and said in ran.output, ran.output


def test_play_runs_on_file_values(runtime):
    runtime.publish(model(), FORM)
    (draft,) = (each["id"] for each in runtime.get("models")["results"] if each["name"] == "p")
    steps = [
        {"complete": "a", "variables": {"photos": [value_of(PNG, "dent", "image/png")]}},
        {"complete": "b"},
    ]
    played = runtime.post(f"models/{draft}/play", {"variables": {"invoice": value_of(PDF)}, "steps": steps})
    assert played["status"] == "completed"
    assert str(["application/pdf", "image/png", "invoice.pdf"]) in str(played["links"][-1]["entries"])
