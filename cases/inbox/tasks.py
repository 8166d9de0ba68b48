from celery import shared_task

from cases.inbox import delivery


@shared_task
def send_owed_mail() -> None:
    delivery.send_owed()
