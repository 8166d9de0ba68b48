"""Where `kirto deploy`, `pull` and `eval` act: on a server over HTTP, or on the data folder's database."""

from typing import Annotated, Any, NoReturn

import typer

from kirto.workspaces import DEFAULT
from kirto_web.terminal import printable
from kirto_web.workspace_option import prepare_in

DEFAULT_URL = "http://127.0.0.1:8000"

Files = list[tuple[str, bytes]]
Reply = tuple[int, dict[str, Any]]

UrlOption = Annotated[str | None, typer.Option(envvar="KIRTO_URL", help="The server's address.")]
TokenOption = Annotated[str | None, typer.Option(envvar="KIRTO_TOKEN", help="A modeler's API token.")]
WorkspaceOption = Annotated[
    str | None, typer.Option(envvar="KIRTO_WORKSPACE", help="By default the token's, or else `default`.")
]


def fail(message: str, status: int) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(status)


def say(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))


class Server:
    def __init__(self, url: str, token: str, workspace: str | None) -> None:
        self.url, self.token, self.workspace = url.rstrip("/"), token, workspace

    def deploy(self, files: Files, **fields: Any) -> Reply:
        given = {name: value for name, value in fields.items() if value is not None}
        return self._ask("POST", "deployments", files=[("files", file) for file in files], data=given)

    def pull(self) -> Reply:
        return self._ask("GET", "deployments/files")

    def publish_in_emergency(self, proposal: int, reason: str) -> Reply:
        return self._ask("POST", f"proposals/{proposal}/emergency", json={"reason": reason})

    def evaluate(self, files: Files, **fields: Any) -> Reply:
        given = {name: value for name, value in fields.items() if value is not None}
        if not files:
            return self._ask("POST", "evaluations", json=given)
        return self._ask("POST", "evaluations", files=[("files", file) for file in files], data=given)

    def evaluation(self, id: int) -> Reply:
        return self._ask("GET", f"evaluations/{id}")

    def newly_wrong(self, id: int) -> Reply:
        return self._ask("GET", f"evaluations/{id}/cases")

    def cancel_evaluation(self, id: int) -> None:
        self._ask("POST", f"evaluations/{id}/cancel")

    def _ask(self, method: str, path: str, **content: Any) -> Reply:
        import httpx2

        try:
            reply = httpx2.request(
                method,
                f"{self.url}/api/v1/{path}",
                headers={"Authorization": f"Bearer {self.token}"},
                params={"workspace": self.workspace} if self.workspace else {},
                timeout=120,
                **content,
            )
            return reply.status_code, reply.json()
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            fail(f"No Kirto server answered at {self.url}: {error}", 2)


class Database:
    def __init__(self, workspace: str) -> None:
        prepare_in(workspace)
        from django.conf import settings

        self.url = settings.KIRTO_PUBLIC_URL

    def deploy(self, files: Files, **fields: Any) -> Reply:
        import msgspec

        from kirto.api.problems import Problem
        from modeler.api.deployments import published

        try:
            reply = published(files, None, None, **fields)
        except Problem as refusal:
            if not refusal.extra:
                fail(str(refusal), 2)
            return refusal.status_code, {"detail": str(refusal), **msgspec.to_builtins(refusal.extra)}
        return reply.status_code, reply.data

    def pull(self) -> Reply:
        from modeler.api.folders import pulled

        return 200, pulled()

    def evaluate(self, files: Files, **fields: Any) -> Reply:
        from rest_framework.exceptions import ValidationError

        from audit.evaluations.shapes import NewEvaluation
        from audit.evaluations.starting import start_all
        from cases.refusals import sentence
        from kirto.accounts.administration import SYSTEM
        from kirto.engine import Refused

        given = {name: value for name, value in fields.items() if value is not None}
        try:
            asked = NewEvaluation.serializer(data=given)
            asked.is_valid(raise_exception=True)
            runs = start_all(asked.validated_data, files, SYSTEM)
        except ValidationError:
            return 400, {"detail": " ".join(f"{name}: {each[0]}" for name, each in asked.errors.items())}
        except Refused as refusal:
            return 409, {"detail": sentence(refusal)}
        return 202, {"results": [{"id": run.id} for run in runs]}

    def evaluation(self, id: int) -> Reply:
        """There may be no server beside it, so it also runs the cases."""
        from audit.evaluations import report, runner, views

        runner.work_here(id)
        return 200, report.report_of(views.evaluation_at(id))

    def newly_wrong(self, id: int) -> Reply:
        from audit.evaluations import comparison, views

        return 200, {"results": comparison.cases_of(views.evaluation_at(id), "newly_wrong")}

    def cancel_evaluation(self, id: int) -> None:
        from audit.evaluations import models, runner

        runner.end(models.Evaluation.objects.filter(id=id), "cancelled")


def target_of(url: str | None, token: str | None, workspace: str | None) -> Server | Database:
    if url and not token:
        fail("Give an API token with --token or KIRTO_TOKEN. `kirto users add --token` makes one.", 2)
    return Server(url or DEFAULT_URL, token, workspace) if token else Database(workspace or DEFAULT)
