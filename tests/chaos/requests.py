"""schemathesis sends requests made from the OpenAPI schema, and none may end in a 5xx."""

import re
import subprocess

from tests.support.diagrams import process, service, user_task
from tests.support.servers import BIN

# These make Kirto call an address that the request or the settings give.
REACHES_OUT = r"/(connections|agents)/|/oidc|/deployments$|/publish$"


def run(system, folder, seed, examples):
    """Routes of a case, a task or an incident are given real ones. Says how many requests were sent."""
    beside = service("broken", "worker:x", missing="=unset")
    beside += '<sequenceFlow id="also" sourceRef="start" targetRef="broken"/>'
    system.web.deploy(process("target", user_task("look"), beside=beside))
    settings = []
    for kind in ("cases", "tasks", "incidents"):
        case = system.web.start_case("target")
        id = case if kind == "cases" else next(system.every(f"/{kind}?case={case}"))["id"]
        settings.append(
            f'[[operations]]\ninclude-path-regex = "/{kind}/"\nparameters = {{"path.id" = "{id}"}}\n'
        )
    # Ids are taken from earlier answers, so the requests would otherwise revoke their own token or user.
    system.web.user("spare", "participant")
    for route, parameter in (("/users/", '"path.username" = "spare"'), ("/tokens/", '"path.id" = 999999')):
        settings.append(f'[[operations]]\ninclude-path-regex = "{route}"\nparameters = {{{parameter}}}\n')
    (folder / "schemathesis.toml").write_text("\n".join(settings))

    authorization = system.web.user("generator", "admin").headers["Authorization"]
    command = [
        *(BIN / "schemathesis", "run", f"{system.web.url}/api/schema", f"--url={system.web.url}"),
        *("--checks=not_a_server_error", "--phases=fuzzing", "--mode=all", "--max-redirects=0"),
        *(f"--seed={seed}", f"--max-examples={examples}", f"--exclude-path-regex={REACHES_OUT}"),
        *(f"--header=Authorization: {authorization}", "--request-timeout=60", "--suppress-health-check=all"),
        *("--generation-database=none", "--warnings=off", "--no-color"),
    ]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    (folder / "schemathesis.log").write_text(finished.stdout)
    assert finished.returncode == 0, finished.stdout[-8000:] + finished.stderr[-2000:]
    assert system.web.user("generator").get("/cases").status_code == 200, "the requests lost their token"
    return int(re.search(r"(\d+) generated", finished.stdout)[1])
