"""Filled-in Markdown as the tree that `page.typ` lays out: texts, and nodes that have a `kind`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from kirto.documents.rendering.templates import INVALID, Filled
from kirto.files.errors import Unreadable

PAGE_BREAK = "\\newpage"
# No font draws these.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def blocks_of(filled: Filled, images: Mapping[str, str]) -> list[Any]:
    """`images` are the paths of the files that may be shown, by their hashes."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # Without these, an indented line stays a paragraph, and an address stays the text that was written.
    markdown.disable(["code", "link", "autolink", "reference"])

    def texts(text: str) -> Iterator[Any]:
        for piece in filled.pieces(text):
            if isinstance(piece, str):
                yield _CONTROLS.sub("", piece.replace("\r\n", "\n").replace("\r", "\n").replace("\t", " "))
            elif path := images.get(piece.file.sha256):
                yield {"kind": "image", "path": path, "name": piece.file.name, "width": piece.width}
            else:
                raise Unreadable(
                    f"cannot show '{piece.file.name}', which is not a PNG or JPEG image.", INVALID
                )

    def children(node: SyntaxTreeNode) -> list[Any]:
        return [block for child in node.children for block in convert(child)]

    def convert(node: SyntaxTreeNode) -> list[Any]:
        match node.type:
            case "text":
                return list(texts(node.content))
            case "inline" | "thead" | "tbody":
                return children(node)
            case "softbreak" | "hardbreak":
                return ["\n"]
            case "image":
                message = "has an image's address in its template, which fetches nothing."
                raise Unreadable(f"{message} Print a file value instead, as in {{{{ logo }}}}.", INVALID)
            case "paragraph" if node.children[0].content == PAGE_BREAK:
                return [{"kind": "page_break"}]
            case "code_inline" | "fence":
                return [{"kind": node.type, "body": list(texts(node.content.removesuffix("\n")))}]
        level = int(node.tag[1]) if node.type == "heading" else 0
        side = str(node.attrs.get("style", "")).removeprefix("text-align:")
        start = node.attrs.get("start", 1)
        return [{"kind": node.type, "body": children(node), "level": level, "side": side, "start": start}]

    return children(SyntaxTreeNode(markdown.parse(filled.markdown)))
