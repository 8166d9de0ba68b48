"""Gate reads no table of the modeler's, so each publication gives it the rule files that are then live."""

from kirto.gate.models import PublishedRules
from modeler.models import Version


def hand_to_gate() -> None:
    live = Version.objects.filter(kind="gate", latest=True)
    PublishedRules.objects.exclude(name__in=live.values("key")).delete()
    held = set(PublishedRules.objects.values_list("name", "version"))
    for version in (each for each in live if (each.key, each.number) not in held):
        now = {"version": version.number, "hash": version.source_id, "content": version.source.content}
        PublishedRules.objects.update_or_create(name=version.key, defaults=now)
