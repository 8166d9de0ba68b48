import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("backtest", "0003_workspaces"),
        ("proposals", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="backtest",
            name="proposal",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="proposals.proposal",
            ),
        ),
        migrations.AddField(
            model_name="backtest",
            name="salt",
            field=models.CharField(default="", max_length=32),
        ),
    ]
