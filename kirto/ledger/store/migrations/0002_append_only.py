"""The database refuses any change to a link but dropping the body of, or deleting, an erased chain's."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

ERASED = "EXISTS (SELECT 1 FROM ledger_chain WHERE id = OLD.chain AND erased)"
ONLY_ERASES = (
    "NEW.body IS NULL AND NEW.salt IS NULL AND NEW.chain = OLD.chain AND NEW.seq = OLD.seq"
    " AND NEW.outline = OLD.outline AND NEW.digest = OLD.digest AND NEW.hash = OLD.hash"
)
REFUSAL = "'a link of the record cannot be changed'"

STATEMENTS = {
    "sqlite": [
        f"CREATE TRIGGER ledger_link_update BEFORE UPDATE ON ledger_link WHEN NOT ({ONLY_ERASES} AND {ERASED})"
        f" BEGIN SELECT RAISE(ABORT, {REFUSAL}); END",
        f"CREATE TRIGGER ledger_link_delete BEFORE DELETE ON ledger_link WHEN NOT {ERASED}"
        f" BEGIN SELECT RAISE(ABORT, {REFUSAL}); END",
    ],
    "postgresql": [
        f"""CREATE FUNCTION ledger_link_guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF TG_OP = 'DELETE' AND {ERASED} THEN RETURN OLD; END IF;
            IF TG_OP = 'UPDATE' AND {ONLY_ERASES} AND {ERASED} THEN RETURN NEW; END IF;
            RAISE EXCEPTION {REFUSAL} USING ERRCODE = 'integrity_constraint_violation';
        END $$""",
        "CREATE TRIGGER ledger_link_guard BEFORE UPDATE OR DELETE ON ledger_link"
        " FOR EACH ROW EXECUTE FUNCTION ledger_link_guard()",
        "CREATE TRIGGER ledger_link_truncate BEFORE TRUNCATE ON ledger_link"
        " FOR EACH STATEMENT EXECUTE FUNCTION ledger_link_guard()",
    ],
}


def guard_links(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement, params=None)


class Migration(migrations.Migration):
    dependencies = [("ledger", "0001_initial")]
    operations = [migrations.RunPython(guard_links)]
