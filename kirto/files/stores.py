"""Where bytes are kept, each under its SHA-256: a folder, or a bucket of an S3-compatible service."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from hashlib import file_digest
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any
from urllib.parse import urlsplit

from kirto.files.errors import Damaged, StoreUnavailable

FOLDER = "files"


class Store:
    def put(self, sha256: str, content: IO[bytes]) -> None:
        """Readers see all of it or none. What was there is replaced, which mends a damaged copy."""
        raise NotImplementedError

    def delete(self, sha256: str) -> None:
        raise NotImplementedError

    def _fetch(self, sha256: str) -> IO[bytes] | None:
        raise NotImplementedError

    def open(self, sha256: str) -> IO[bytes]:
        """A file on this machine, which the caller closes. All of it has been checked against the hash."""
        content: Any = self._fetch(sha256)
        if content is None:
            raise Damaged(f"The store has lost the file {sha256}.")
        if file_digest(content, "sha256").hexdigest() != sha256:
            content.close()
            raise Damaged(f"The stored file no longer matches its hash, {sha256}.")
        content.seek(0)
        checked: IO[bytes] = content
        return checked


class Folder(Store):
    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, sha256: str) -> Path:
        return self.root / sha256[:2] / sha256

    def put(self, sha256: str, content: IO[bytes]) -> None:
        path = self.path(sha256)
        with self._reached():
            self.root.mkdir(mode=0o700, exist_ok=True)
            path.parent.mkdir(exist_ok=True)
            with NamedTemporaryFile(dir=path.parent, prefix=f"{sha256}.", delete=False) as part:
                try:
                    shutil.copyfileobj(content, part)
                    part.flush()
                    os.fsync(part.fileno())
                    os.replace(part.name, path)
                finally:
                    Path(part.name).unlink(missing_ok=True)

    def delete(self, sha256: str) -> None:
        """So goes what a crash left half written."""
        with self._reached():
            for path in self.path(sha256).parent.glob(f"{sha256}*"):
                path.unlink(missing_ok=True)

    def _fetch(self, sha256: str) -> IO[bytes] | None:
        with self._reached():
            try:
                return self.path(sha256).open("rb")
            except FileNotFoundError:
                return None

    @contextmanager
    def _reached(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreUnavailable(f"The folder of files cannot be used: {error.strerror}.") from error


class Bucket(Store):
    """`url` is `s3://BUCKET/PREFIX`. The endpoint and the credentials are boto3's usual settings."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.bucket, self.prefix = parts.netloc, f"{parts.path.strip('/')}/".lstrip("/")

    @cached_property
    def _client(self) -> Any:
        from boto3 import Session
        from botocore.config import Config

        # Not every compatible service knows AWS's newer checksums, and each read is checked here anyway.
        checksums = dict.fromkeys(
            ("request_checksum_calculation", "response_checksum_validation"), "when_required"
        )
        config = Config(connect_timeout=5, retries={"mode": "standard"}, max_pool_connections=50, **checksums)
        return Session().client("s3", config=config)

    def put(self, sha256: str, content: IO[bytes]) -> None:
        with self._reached():
            self._client.put_object(Bucket=self.bucket, Key=self.prefix + sha256, Body=content)

    def delete(self, sha256: str) -> None:
        with self._reached():
            self._client.delete_object(Bucket=self.bucket, Key=self.prefix + sha256)

    def _fetch(self, sha256: str) -> IO[bytes] | None:
        with self._reached(), ExitStack() as unless_whole:
            try:
                body = self._client.get_object(Bucket=self.bucket, Key=self.prefix + sha256)["Body"]
            except self._client.exceptions.NoSuchKey:
                return None
            copy = unless_whole.enter_context(TemporaryFile())
            shutil.copyfileobj(body, copy)
            copy.seek(0)
            unless_whole.pop_all()
            return copy

    @contextmanager
    def _reached(self) -> Iterator[None]:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield
        except (BotoCoreError, ClientError) as error:
            raise StoreUnavailable(f"The bucket of files cannot be used: {error}") from error


@cache
def store_at(url: str, data_folder: Path) -> Store:
    """`url` is the setting KIRTO_FILES_URL."""
    return Bucket(url) if url else Folder(data_folder / FOLDER)
