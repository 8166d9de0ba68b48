class FileError(Exception):
    """`code` is the one that a failed call gives."""

    code: str


class NotAvailable(FileError):
    code = "FILE_NOT_AVAILABLE"

    def __init__(self, name: str) -> None:
        super().__init__(
            f"The file '{name}' is not available here. Its value was not sent by whoever uploaded the file,"
            " or the upload had been removed by then."
        )


class NotGiven(FileError):
    code = "FILE_NOT_GIVEN"

    def __init__(self, what: str, sha256: str, why: str) -> None:
        super().__init__(f"{what} names this case's file {sha256[:12]}…, which {why}")


class Damaged(FileError):
    code = "FILE_DAMAGED"


class TooLarge(FileError):
    code = "FILE_TOO_LARGE"

    def __init__(self, what: str, limit: int) -> None:
        super().__init__(f"{what} is too large. A file may have up to {limit / 2**20:g} MB.")


class StoreUnavailable(FileError):
    code = "FILE_STORE_UNAVAILABLE"


class Unreadable(FileError):
    """The bytes are as they were sent, but what they hold cannot be read."""

    def __init__(self, message: str, code: str = "FILE_UNREADABLE") -> None:
        super().__init__(message)
        self.code = code
