from audit.daily_checkpoints.making import is_due, make
from cases.sweeper import every, wake_seldom


@every(600)
def _sweep_checkpoint() -> None:
    if is_due():
        wake_seldom(make)
