"""Why a file cannot be read. Each message follows the file's name."""

from kirto.files.errors import Unreadable


def password() -> Unreadable:
    return Unreadable("is protected by a password. Send a copy without one.", "FILE_PASSWORD_PROTECTED")


def no_text(is_picture: bool) -> Unreadable:
    advice = ' It is a scan or a photo, which only an agent with "files": "native" can see.'
    return Unreadable(f"has no text.{advice if is_picture else ''}", "FILE_HAS_NO_TEXT")


def too_large(limit: str) -> Unreadable:
    return Unreadable(f"is too large. {limit}", "FILE_TOO_LARGE")


def unsupported(type: str) -> Unreadable:
    known = "PDF, docx, xlsx, email (.eml) and text files, and PNG, JPEG, GIF and WebP pictures"
    return Unreadable(f"is of type {type}. An agent reads {known}.", "FILE_UNSUPPORTED")
