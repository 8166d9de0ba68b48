"""Ten committed no-op steps in DBOS or LangGraph. Each line of input is a number of cases to run."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypedDict
from uuid import uuid4

STEPS = 10
THREADS = 4


def dbos(url: str) -> Callable[[], int]:
    from dbos import DBOS

    DBOS(
        config={"name": "peer", "system_database_url": url, "log_level": "ERROR", "executor_id": uuid4().hex}
    )

    def add_one(count: int) -> int:
        return count + 1

    step = DBOS.step()(add_one)

    def ten_steps() -> int:
        count = 0
        for _ in range(STEPS):
            count = step(count)
        return count

    workflow: Callable[[], int] = DBOS.workflow()(ten_steps)
    DBOS.launch()
    return workflow


class Count(TypedDict):
    count: int


def langgraph(url: str) -> Callable[[], int]:
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.graph import END, START, StateGraph
    from psycopg.rows import dict_row
    from psycopg_pool import ConnectionPool

    options: dict[str, Any] = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    saver = PostgresSaver(ConnectionPool(url, min_size=THREADS, kwargs=options, open=True))
    saver.setup()
    names = [f"step{number}" for number in range(STEPS)]
    builder = StateGraph(Count)
    for name in names:
        builder.add_node(name, lambda state: {"count": state["count"] + 1})
    for source, target in pairwise([START, *names, END]):
        builder.add_edge(source, target)
    graph = builder.compile(checkpointer=saver)

    def run() -> int:
        config = {"configurable": {"thread_id": uuid4().hex}}
        return int(graph.invoke({"count": 0}, config, durability="sync")["count"])

    return run


if __name__ == "__main__":
    case = {"DBOS": dbos, "LangGraph": langgraph}[sys.argv[1]](sys.argv[2])
    print("ready", flush=True)
    with ThreadPoolExecutor(THREADS) as pool:
        for line in sys.stdin:
            print(sum(pool.map(lambda _: case(), range(int(line)))), flush=True)
