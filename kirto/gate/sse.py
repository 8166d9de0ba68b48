"""Server-sent events, cut at their boundaries and otherwise left as the bytes that arrived."""

import re

BLANK_LINE = re.compile(rb"(?:\r\n|\r(?!\n)|\n){2}")
BOM = b"\xef\xbb\xbf"


class Splitter:
    def __init__(self) -> None:
        self.rest = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """The events that `chunk` completes. Joined, they and `rest` are exactly what was fed."""
        buffer = self.rest
        resume = max(len(buffer) - 3, 0)
        buffer += chunk
        events, start = [], 0
        for blank in BLANK_LINE.finditer(buffer, resume):
            if blank.end() == len(buffer) and buffer.endswith(b"\r\n\r"):
                break
            events.append(bytes(buffer[start : blank.end()]))
            start = blank.end()
        self.rest = buffer[start:] if start else buffer
        return events


def data_of(event: bytes) -> bytes:
    lines = event.removeprefix(BOM).splitlines()
    return b"\n".join([line[5:].removeprefix(b" ") for line in lines if line.startswith(b"data:")])


def with_data(event: bytes, data: bytes) -> bytes:
    """The same event, with its name and id, carrying other data."""
    kept = [line for line in event.removeprefix(BOM).splitlines() if line and not line.startswith(b"data:")]
    return b"\n".join([*kept, *(b"data: " + line for line in data.splitlines())]) + b"\n\n"
