"""Celery's tasks. Each names a row and is safe to deliver twice, late or not at all."""

import logging
from collections.abc import Callable
from functools import wraps
from uuid import UUID

from celery import shared_task
from django.db import InterfaceError, OperationalError, transaction

from cases import batches, calling, errands, jobs, messages, starts, timers
from cases.clock import now
from cases.inbox import delivery
from cases.models import Task
from cases.sql import drop_dead_connections

log = logging.getLogger(__name__)


def task(function: Callable[..., None]) -> Callable[..., None]:
    @wraps(function)
    def run(*arguments: str | int) -> None:
        for _ in range(2):
            try:
                function(*arguments)
                return
            except (OperationalError, InterfaceError) as error:
                log.warning("%s waits for the database: %s", function.__name__, error)
                drop_dead_connections()

    shared_task(name=f"cases.tasks.{function.__name__}", ignore_result=True, typing=False)(run)
    return function


@task
def run_job(case: str, wait: int) -> None:
    calling.run_job(UUID(case), wait)


@task
def lose_job(case: str, wait: int) -> None:
    jobs.lose(UUID(case), wait)


@task
def fire_timers(case: str) -> None:
    timers.fire_due(UUID(case))


@task
def start_by_timer(subscription: int) -> None:
    starts.fire(subscription)


@task
def run_errand(id: str) -> None:
    errands.run(UUID(id))


@task
def serve_messages(address: str) -> None:
    messages.serve(address)


@task
def correlate_message(id: str) -> None:
    messages.correlate(UUID(id))


@task
def run_batch(id: str) -> None:
    batches.run(UUID(id))


@task
@transaction.atomic
def deliver_task(id: str) -> None:
    """Tell the people whose task this is, once."""
    undelivered = Task.objects.filter(id=id, delivered_at=None)
    if undelivered.update(delivered_at=now()) and (row := Task.objects.filter(id=id, status="open").first()):
        delivery.deliver(row)
