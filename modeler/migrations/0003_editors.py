from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("modeler", "0002_workspaces"),
    ]

    operations = [
        migrations.AddField(
            model_name="draft",
            name="editors",
            field=models.JSONField(default=list),
        ),
    ]
