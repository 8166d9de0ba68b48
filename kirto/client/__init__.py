"""A client of Kirto's API, and outside workers. It imports nothing else of Kirto, and needs no Django."""

from kirto.client.api import Kirto
from kirto.client.errors import BusinessError, Failure, KirtoError, Retry, Unreachable
from kirto.client.shapes import Case, Done, File, Incident, Job, Message, Task

__all__ = [
    "BusinessError",
    "Case",
    "Done",
    "Failure",
    "File",
    "Incident",
    "Job",
    "Kirto",
    "KirtoError",
    "Message",
    "Retry",
    "Task",
    "Unreachable",
]
