"""Reading the standard's own expression elements, which may name a language."""

from kirto.engine.expressions import Expression
from kirto.engine.extensions import Findings
from kirto.engine.extensions.lookup import text_of
from kirto.engine.xml import Element as Xml

_SCRIPT_LANGUAGES = ("groovy", "java", "ecmascript", "python", "jython", "ruby", "mvel")


def condition_in(xml: Xml | None, findings: Findings) -> Expression | None:
    """Tools write XPath as the language by default, whatever the text, so only a script's is believed."""
    text = text_of(xml)
    if xml is None or not text:
        return None
    language = xml.get("language", "")
    if not text.startswith(("=", "${", "#{")) and any(name in language.lower() for name in _SCRIPT_LANGUAGES):
        findings.error(xml, f"'{text[:80]}' is in {language}, which Kirto does not run; write it in FEEL")
        return None
    return findings.condition(xml, text)
