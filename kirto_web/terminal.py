"""Text that others wrote, on its way to a terminal."""


def printable(line: str) -> str:
    """Callers chose some of these words, and a terminal would act on control characters in them."""
    return "".join(character if character.isprintable() else "?" for character in line)
