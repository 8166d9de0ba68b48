from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("inbox", "0004_attachments_to_the_store")]

    operations = [migrations.RemoveField("note", "content")]
