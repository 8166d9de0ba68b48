from django.db import migrations

import kirto.database.text


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0013_target_times"),
    ]

    operations = [
        migrations.AddField(
            model_name="task",
            name="title",
            field=kirto.database.text.AnyText(null=True),
        ),
    ]
