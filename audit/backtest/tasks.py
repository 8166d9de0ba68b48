from celery import shared_task

from audit.backtest import running


@shared_task(ignore_result=True)
def run_page(id: int, turn: int) -> None:
    running.run_page(id, turn)
