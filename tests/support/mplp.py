"""Plans for tests, and the official MPLP schemas and invariants as a check on exported documents."""

import json
import re
from datetime import datetime
from functools import cache
from uuid import UUID, uuid4

import yaml
from jsonschema import Draft7Validator
from referencing import Registry, Resource

from tests.support.far_ends import Reply, says

META = {"protocol_version": "1.0.0", "schema_version": "1.0.0"}
CONTEXT = {
    "meta": META,
    "context_id": "0b9c1f6e-5a44-4c1d-9d6a-2f0e8a7b3c11",
    "title": "Tidy the catalogue",
    "root": {"domain": "shop", "environment": "test"},
    "status": "active",
}


def id_of(name):
    return str(UUID(bytes=name.encode().ljust(16, b"."), version=4))


def plan_of(**steps):
    """`plan_of(a="agent", b="jq_processor a")`: each step's role, then its dependencies."""
    written = [
        {"step_id": id_of(name), "description": f"Step {name}", "status": "pending", "agent_role": role}
        | {"dependencies": [id_of(other) for other in after]}
        for name, text in steps.items()
        for role, *after in [text.split()]
    ]
    about = {"title": "A plan", "objective": "Get it done", "status": "draft"}
    return {
        "meta": META,
        "plan_id": str(uuid4()),
        "context_id": CONTEXT["context_id"],
        **about,
        "steps": written,
    }


def proposes(**steps):
    """A model's plan, written like `plan_of`."""
    written = [
        {"step_id": name, "description": f"Step {name}", "agent_role": role, "dependencies": after}
        for name, text in steps.items()
        for role, *after in [text.split()]
    ]
    return says(json.dumps({"title": "A plan", "objective": "Get it done", "steps": written}))


def prompt_of(request):
    content = next(message["content"] for message in request.json["messages"] if message["role"] == "user")
    return json.loads(content if isinstance(content, str) else content[0]["text"])


def claude_says(text):
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted-claude"}
    return Reply(
        message | {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": usage}
    )


def statuses(documents):
    return {step["description"].removeprefix("Step "): step["status"] for step in documents["plan"]["steps"]}


def events(documents, type):
    return [event["data"] for event in documents["trace"]["events"] if event["event_type"] == type]


@cache
def _validator(folder, name):
    schemas = [json.loads(path.read_bytes()) for path in (folder / "schemas").rglob("*.schema.json")]
    registry = Registry().with_resources((each["$id"], Resource.from_contents(each)) for each in schemas)
    schema = json.loads((folder / f"schemas/mplp-{name}.schema.json").read_bytes())
    return Draft7Validator(schema, registry=registry, format_checker=Draft7Validator.FORMAT_CHECKER)


def schema_faults(corpora, name, document):
    found = _validator(corpora / "mplp", name).iter_errors(document)
    return [f"{name} {error.json_path}: {error.message}" for error in found]


def _at(value, path):
    values = [value]
    for part in path.replace("[*]", ".*").split("."):
        values = [x for each in values for x in each] if part == "*" else [each.get(part) for each in values]
    return values


def _holds(rule, value, document, documents):
    name, _, argument = rule.removesuffix(")").partition("(")
    match name:
        case "uuid-v4":
            return str(UUID(value, version=4)) == value
        case "non-empty-string":
            return isinstance(value, str) and value.strip() != ""
        case "exists":
            return value is not None
        case "iso-datetime":
            return datetime.fromisoformat(value).tzinfo is not None
        case "min-length":
            return len(value) >= int(argument)
        case "enum" | "one-of":
            return value in re.findall(r"\w+", argument)
        case "eq":
            return value == (json.loads(argument) if argument[0] == '"' else _at(documents, argument)[0])
        case "if":
            field, wanted, then = re.fullmatch(r'(\w+) == "(\w+)", (.*)', argument).groups()
            return document[field] != wanted or _holds(then, value, document, documents)
    raise AssertionError(f"there is no check for the rule {rule}")


def assert_conforms(corpora, documents, flow=None):
    """The schemas, each module's invariants, the single-agent profile's, and those of the golden flow."""
    folder = corpora / "mplp"
    assert [fault for name, each in documents.items() for fault in schema_faults(corpora, name, each)] == []
    rules = [
        {"scope": name, **rule}
        for name in documents
        for rule in yaml.safe_load((folder / f"invariants/{name}.yaml").read_bytes())
    ]
    for path in (folder / "schemas/invariants/sa-invariants.yaml", folder / f"flows/{flow}/invariants.yaml"):
        rules += yaml.safe_load(path.read_bytes())["invariants"] if path.exists() else []
    for rule in rules:
        if "plan" in documents or (rule["scope"] != "plan" and "plan." not in rule["rule"]):
            document = documents[rule["scope"]]
            for value in _at(document, rule["path"]):
                optional = value is None and rule["id"].endswith("_if_present")
                assert optional or _holds(rule["rule"], value, document, documents), rule["id"]
    times = [event["timestamp"] for event in documents["trace"]["events"]]
    assert times == sorted(times)
    assert len({event["event_id"] for event in documents["trace"]["events"]}) == len(times)
