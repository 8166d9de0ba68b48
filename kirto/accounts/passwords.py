"""Checking a password, under a limit on failed attempts."""

import math
from datetime import timedelta

from django.contrib.auth import authenticate
from django.utils import timezone

from kirto.accounts.models import SignInAttempt, User

WINDOW = timedelta(minutes=15)
# The tightest limit is per pair, so that a stranger's guesses do not at once lock the owner out.
PER_NAME_AND_ADDRESS = 5
PER_NAME = 25
PER_ADDRESS = 50


class TooManyAttempts(Exception):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Too many failed attempts. Try again in {math.ceil(seconds / 60)} min.")
        self.seconds = seconds


def check(username: str, password: str, address: str) -> User | None:
    """The user whose password this is. An attempt counts from its start, so parallel guesses gain nothing."""
    now = timezone.now()
    attempts = SignInAttempt.objects
    attempts.filter(at__lte=now - WINDOW).delete()
    username = User.normalize_username(username)
    key = username.casefold()[:150]
    attempt = attempts.create(username=key, address=address, at=now)
    for limit, counted in (
        (PER_NAME_AND_ADDRESS, attempts.filter(username=key, address=address)),
        (PER_NAME, attempts.filter(username=key)),
        (PER_ADDRESS, attempts.filter(address=address)),
    ):
        times = list(counted.order_by("-at").values_list("at", flat=True)[: limit + 1])
        if len(times) > limit:
            attempt.delete()
            raise TooManyAttempts(math.ceil((times[-1] + WINDOW - now).total_seconds()))
    spelled = User.objects.filter(username__iexact=username).values_list("username", flat=True).first()
    user = authenticate(username=spelled or username, password=password)
    if not isinstance(user, User):
        return None
    attempts.filter(username=key, address=address).delete()
    return user
