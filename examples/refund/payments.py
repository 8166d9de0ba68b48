"""A payments API that pays once per Idempotency-Key and counts how often it was asked."""

import sqlite3
from contextlib import closing
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from kirto.engine.values import loads

# The first refund of this order is declined, which gives an operator an incident to retry.
DECLINED_ONCE = "A-1006"


def routes(database: Path) -> list[Route]:
    def query(sql: str, *values: str) -> list[sqlite3.Row]:
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.row_factory = sqlite3.Row
            return connection.execute(sql, values).fetchall()

    query("create table if not exists refund (key primary key, orderId, amount, requests default 1)")
    query("create table if not exists declined (orderId primary key)")

    async def pay(request: Request) -> JSONResponse:
        try:
            key, body = request.headers["idempotency-key"], loads(await request.body())
            order, amount = str(body["order"]), str(body["amount"])
        except (KeyError, TypeError, ValueError):
            return JSONResponse({"error": "Send an Idempotency-Key, and JSON with order and amount."}, 400)
        if order == DECLINED_ONCE and query("insert or ignore into declined values (?) returning 1", order):
            return JSONResponse({"error": "The customer's bank declined the refund. Try again later."}, 402)
        (row,) = query(
            "insert into refund (key, orderId, amount) values (?, ?, ?)"
            " on conflict (key) do update set requests = requests + 1 returning rowid, *",
            key,
            order,
            amount,
        )
        return JSONResponse(_payment(row), 201 if row["requests"] == 1 else 200)

    async def listing(request: Request) -> JSONResponse:
        return JSONResponse([_payment(row) for row in query("select rowid, * from refund")])

    async def about(request: Request) -> JSONResponse:
        return JSONResponse({"service": "example payments"})

    return [
        Route("/payments", about),
        Route("/payments/refunds", pay, methods=["POST"]),
        Route("/payments/refunds", listing),
    ]


def _payment(row: sqlite3.Row) -> dict[str, object]:
    return {
        "id": f"PAY-{row['rowid']:05}",
        "order": row["orderId"],
        "amount": row["amount"],
        "idempotencyKey": row["key"],
        "requests": row["requests"],
    }
