"""What an identifier looks like, and how much of a stream's end could be the start of one.

Every expression here is bounded or anchored, so that scanning is linear in the text. The user's
own patterns and words run on RE2 for the same reason.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import phonenumbers
import re2
from stdnum import luhn, numdb
from stdnum.iso7064 import mod_97_10

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Detector:
    kind: str
    find: Callable[[str], Iterable[Span]]
    # Where the tail begins that more text could still turn into a match, or into a longer one.
    unfinished: Callable[[str], int]


def _tail(pattern: str, longest: int) -> Callable[[str], int]:
    search = re.compile(rf"(?:{pattern})\Z").search

    def unfinished(text: str) -> int:
        found = search(text, max(len(text) - longest, 0))
        return found.start() if found else len(text)

    return unfinished


# Scripts written without spaces are left out, or the words around an address would join it.
LETTER = r"A-Za-z0-9\u00c0-\u052f"
LOCAL_PART = re.compile(rf"[{LETTER}_](?:[{LETTER}_.%+-]|(?<=[{LETTER}])'(?=[{LETTER}]))*\Z")
DOMAIN = re.compile(
    rf"@(?:[{LETTER}][{LETTER}-]{{0,62}}\.){{1,8}}[A-Za-z\u00c0-\u052f][{LETTER}-]{{0,61}}[{LETTER}]"
)


def _emails(text: str) -> Iterator[Span]:
    if "@" in text:
        for domain in DOMAIN.finditer(text):
            if local := LOCAL_PART.search(text, max(domain.start() - 64, 0), domain.start()):
                yield local.start(), domain.end()


GAP = r"[ \u00a0\u202f\u2011\u2013-]"
ALONE = r"(?<![A-Za-z0-9])"
ENDS = r"(?![A-Za-z0-9])"
DIGITS = re.compile(r"[0-9]{2}")
NUMBER_TAIL = r"[+(0-9][0-9()./ \u00a0\u202f\u2011\u2013-]*"
INTERNATIONAL = re.compile(rf"{ALONE}\+[1-9](?:(?:{GAP}|[.()/]){{0,2}}[0-9]){{6,18}}")
NORTH_AMERICAN = re.compile(
    rf"(?<![A-Za-z0-9+-])(?:1(?:{GAP}|\.))?(?:\([2-9][0-9]{{2}}\){GAP}?|[2-9][0-9]{{2}}(?:{GAP}|\.))"
    rf"[0-9]{{3}}(?:{GAP}|\.)[0-9]{{4}}{ENDS}"
)
NATIONAL = re.compile(rf"(?<![A-Za-z0-9+-])\(?[0-9](?:(?:{GAP}|[.()/]){{0,2}}[0-9]){{6,16}}")
GROUP_END = re.compile(rf"[A-Za-z0-9]{ENDS}")


def _shortenings(text: str, candidate: re.Match[str], shortest: int) -> list[int]:
    """Where a candidate may end, longest first: the figure that follows a number is not part of it."""
    ends = GROUP_END.finditer(text, candidate.start() + shortest - 1, candidate.end() + 1)
    return [end.end() for end in ends if end.end() <= candidate.end()][::-1]


def _dialled(text: str, region: str | None) -> phonenumbers.PhoneNumber:
    try:
        return phonenumbers.parse(text, region)
    except phonenumbers.NumberParseException:
        return phonenumbers.PhoneNumber(country_code=0, national_number=0)


def _phones(regions: Sequence[str], text: str) -> Iterator[Span]:
    if not DIGITS.search(text):
        return
    for found in INTERNATIONAL.finditer(text):
        numbers = {end: _dialled(text[found.start() : end], None) for end in _shortenings(text, found, 8)}
        for accept in (phonenumbers.is_valid_number, phonenumbers.is_possible_number):
            if end := next((end for end, number in numbers.items() if accept(number)), None):
                yield found.start(), end
                break
    yield from (found.span() for found in NORTH_AMERICAN.finditer(text))
    for found in NATIONAL.finditer(text) if regions else ():
        for end in _shortenings(text, found, 7):
            if any(
                phonenumbers.is_valid_number(_dialled(text[found.start() : end], region))
                for region in regions
            ):
                yield found.start(), end
                break


# A look-ahead, so that a run of figures that is no card does not hide one that starts inside it.
CARD = re.compile(
    rf"{ALONE}(?<![0-9]\.)(?=([2-6][0-9]{{3}}(?:[0-9]{{9,15}}|{GAP}[0-9]{{6}}{GAP}[0-9]{{4,5}}"
    rf"|(?:{GAP}[0-9]{{4}}){{3}}(?:{GAP}[0-9]{{3}})?)){ENDS})"
)


def _cards(text: str) -> Iterator[Span]:
    if not DIGITS.search(text):
        return
    for found in CARD.finditer(text):
        start, end = found.span(1)
        digits = re.sub(GAP, "", found[1])
        if luhn.is_valid(digits):
            yield start, end
        elif len(digits) == 19 and len(found[1]) > 19 and luhn.is_valid(digits[:16]):
            yield start, end - 4


IBAN = re.compile(rf"{ALONE}([A-Za-z]{{2}})[0-9]{{2}}(?=(?:{GAP}?[A-Za-z0-9]){{11}})")


@cache
def _account(country: str) -> re.Pattern[str] | None:
    """What follows the check digits, at the length that the IBAN registry gives this country."""
    layout = numdb.get("iban").info(country)[0][1].get("bban")
    length = sum(map(int, re.findall(r"[0-9]+", layout or "")))
    return re.compile(rf"(?:{GAP}?[A-Za-z0-9]){{{length}}}{ENDS}") if length else None


def _ibans(text: str) -> Iterator[Span]:
    for found in IBAN.finditer(text) if DIGITS.search(text) else ():
        account = _account(found[1].upper())
        rest = account.match(text, found.end()) if account else None
        if rest and mod_97_10.is_valid(re.sub(GAP, "", rest[0] + found[0])):
            yield found.start(), rest.end()


# OpenAI, Anthropic, Stripe, GitHub, GitLab, Hugging Face, npm, Slack, Google and Kirto itself.
KEY_PREFIXES = (
    *("sk-", "sk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "hf_", "npm_"),
    *("xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "AIza", "kg_", "kirto_"),
)
TOKEN_START = r"(?<![A-Za-z0-9_-])"
CREDENTIAL = re.compile(
    rf"{TOKEN_START}(?:(?:{'|'.join(KEY_PREFIXES)})[A-Za-z0-9_-]{{20,}}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}"  # AWS
    r"|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}"  # JSON Web Tokens
    r"|Bearer [A-Za-z0-9._~+/=-]{20,}"
    r")|-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]{0,8000}(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?"
)
OPENINGS = (*KEY_PREFIXES, "AKIA", "ASIA", "eyJ", "Bearer ")
_credential_tail = _tail(
    rf"{TOKEN_START}(?:(?:{'|'.join(OPENINGS)})[A-Za-z0-9._~+/=-]*+"
    rf"|{'|'.join(sorted({opening[:n] for opening in OPENINGS for n in range(1, len(opening))}))})",
    4000,
)
_key_tail = _tail(
    r"-{1,5}(?:B[A-Z]{0,4})?"
    r"|-----BEGIN [A-Z ]{0,41}(?:-{1,5}[^-]{0,8000}+(?:-{1,5}(?:E[A-Z ]{0,45}-{0,4})?)?)?",
    8200,
)


def _credentials(text: str) -> Iterator[Span]:
    return (found.span() for found in CREDENTIAL.finditer(text))


def built_in(kind: str, phone_regions: Sequence[str]) -> Detector:
    known: dict[str, tuple[Callable[[str], Iterable[Span]], Callable[[str], int]]] = {
        "email": (_emails, _tail(rf"(?<![{LETTER}_.%+'@-])[{LETTER}_.%+'@-]+", 400)),
        "phone": (partial(_phones, phone_regions), _tail(NUMBER_TAIL, 60)),
        "card": (_cards, _tail(NUMBER_TAIL, 30)),
        "iban": (
            _ibans,
            _tail(rf"{ALONE}[A-Za-z](?:[A-Za-z](?:[0-9](?:[0-9](?:{GAP}|[A-Za-z0-9])*)?)?)?", 66),
        ),
        "credential": (_credentials, lambda text: min(_credential_tail(text), _key_tail(text))),
    }
    return Detector(kind, *known[kind])


def _re2(pattern: str, case_sensitive: bool = True) -> Callable[[str], Iterator[Span]]:
    options = re2.Options()
    options.log_errors, options.case_sensitive, options.max_mem = False, case_sensitive, 64 * 2**20
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0]
        raise ValueError(cause.decode() if isinstance(cause, bytes) else cause) from None
    return lambda text: (found.span() for found in compiled.finditer(text) if found.end() > found.start())


def pattern(expression: str, longest: int) -> Detector:
    """Raises ValueError for an expression that RE2 does not accept."""
    return Detector("pattern", _re2(expression), lambda text: max(len(text) - longest, 0))


def words(entries: Sequence[str]) -> Detector:
    """Whole words and phrases, whatever their case and the spacing between them."""
    phrases = sorted({" ".join(entry.split()) for entry in entries}, key=len, reverse=True)
    search = _re2(
        "|".join(r"[\s\x{a0}]+".join(map(re2.escape, p.split())) for p in phrases), case_sensitive=False
    )
    beginnings = {phrase[:length].casefold() for phrase in phrases for length in range(1, len(phrase) + 1)}
    letter = re.compile(rf"[{LETTER}]{{2}}")

    def inside_a_word(text: str, index: int) -> bool:
        return index > 0 and bool(letter.match(text, index - 1))

    def find(text: str) -> Iterator[Span]:
        for start, end in search(text):
            # RE2 offers only the longest entry at a place; a shorter one may be the whole word.
            while inside_a_word(text, end) and end > start:
                end = next((start + e for s, e in search(text[start : end - 1]) if s == 0), start)
            if end > start and not inside_a_word(text, start):
                yield start, end

    def unfinished(text: str) -> int:
        for start in range(max(len(text) - len(phrases[0]) - 16, 0), len(text)):
            if re.sub(r"\s+", " ", text[start:]).casefold() in beginnings:
                return start
        return len(text)

    return Detector("word", find, unfinished)
