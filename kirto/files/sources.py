"""Where a call's files come from, and where those that it brings back go. Connectors use `wire.files`."""

from collections.abc import Collection
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import IO

from kirto.engine.values.files import File
from kirto.files.errors import NotAvailable
from kirto.files.incoming import DEFAULT_LIMIT, Incoming
from kirto.files.names import name_on_disk
from kirto.files.stores import Folder


class FileSource:
    """This one has no files and keeps none. `custody.StoredFiles` is that of a case or a person."""

    limit = DEFAULT_LIMIT

    def readable(self, files: Collection[File]) -> set[str]:
        """The hashes of those that may be opened. It may ask the database."""
        return set()

    def guarded(self, hashes: Collection[str]) -> set[str]:
        """Those that a result may name only if its call was given them. It may ask the database."""
        return set()

    def open(self, file: File) -> IO[bytes]:
        """Of a readable file. It does not ask the database."""
        raise NotAvailable(file.name)

    def keep(self, file: File, content: IO[bytes]) -> None:
        pass


class ScratchFiles(FileSource):
    """For a case that runs in memory. What it keeps lasts as long as it does. It also reads `behind`."""

    def __init__(self, behind: FileSource | None = None) -> None:
        self._behind = behind or FileSource()
        self.limit = self._behind.limit
        self._directory = TemporaryDirectory(prefix="kirto-files-")
        self._folder = Folder(Path(self._directory.name))
        self.kept: dict[str, File] = {}

    def readable(self, files: Collection[File]) -> set[str]:
        return self._behind.readable(files) | {file.sha256 for file in files if file.sha256 in self.kept}

    def open(self, file: File) -> IO[bytes]:
        return self._folder.open(file.sha256) if file.sha256 in self.kept else self._behind.open(file)

    def keep(self, file: File, content: IO[bytes]) -> None:
        self._folder.put(file.sha256, content)
        self.kept[file.sha256] = file

    def write_into(self, folder: Path) -> None:
        """Copy out what it has kept, for a person to open."""
        for file in self.kept.values():
            folder.mkdir(exist_ok=True)
            with (
                self.open(file) as content,
                (folder / name_on_disk(file.name, file.sha256)).open("wb") as copy,
            ):
                copyfileobj(content, copy)

    def add(self, name: str, content: IO[bytes]) -> File:
        incoming = Incoming(name, limit=self.limit)
        try:
            copyfileobj(content, incoming)
            self.keep(incoming.file, incoming.content())
            return incoming.file
        finally:
            incoming.close()
