from django.urls import path

from audit.daily_checkpoints.views import DailyCheckpoint

urlpatterns = [path("checkpoints/<slug:name>", DailyCheckpoint.as_view())]
