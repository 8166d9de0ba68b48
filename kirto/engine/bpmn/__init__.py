"""BPMN 2.0: `read` compiles a file, and `language` runs what it compiled."""

from kirto.engine.documents import Document


def read(content: bytes) -> Document:
    # Imported here, so that decoding this package's entries does not load an XML parser.
    from kirto.engine.bpmn.reading.definitions import read_definitions

    return read_definitions(content)
