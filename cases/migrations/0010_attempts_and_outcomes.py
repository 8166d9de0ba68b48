"""A write remembers each attempt, and a batch how its retries came out."""

from django.db import migrations, models

import kirto.database.text


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0009_list_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="batchitem",
            name="nodes",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="batchitem",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("under way", "under way"),
                    ("went on", "went on"),
                    ("failed again", "failed again"),
                ],
                db_default="",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="batchitem",
            name="since",
            field=models.IntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="job",
            name="errors",
            field=kirto.database.text.AnyText(db_default=""),
        ),
    ]
