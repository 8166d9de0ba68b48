"""The parts of a tool's result that are not plain text, as a model can read them."""

from kirto.engine.values import Value


def with_attachments(type: str, result: Value) -> Value:
    """A file is only named here, since the model gets it once, marked as a document."""
    if not isinstance(result, dict):
        return result
    if type == "mcp" and isinstance(blocks := result.get("content"), list):
        return result | {"text": "\n".join(_worded(each) for each in blocks if isinstance(each, dict))}
    return result


def _worded(block: dict[str, Value]) -> str:
    part = block["resource"] if isinstance(block.get("resource"), dict) else block
    about = ", ".join(
        str(part[name]) for name in ("name", "uri", "mimeType", "description") if part.get(name)
    )
    if "file" in block:
        return f"[A file, which follows: {about}]"
    if isinstance(text := part.get("text"), str):
        return text if part is block else f"[{about}]\n{text}"
    if block.get("type") == "resource_link":
        return f"[A link: {about}]"
    return f"[Not shown, as it is not text: {about}]"
