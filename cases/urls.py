from django.urls import path

from cases.api import actions, batches, cases, holds, incidents, post, workers
from cases.operating import ACTIONS

urlpatterns = [
    path("cases", cases.Cases.as_view()),
    path("cases.csv", cases.CasesAsCsv.as_view()),
    path("cases/<uuid:id>", cases.OneCase.as_view()),
    *(path(f"cases/<uuid:id>/{verb}", actions.ActOnCase.as_view(verb=verb)) for verb in ACTIONS),
    path("incidents", incidents.Incidents.as_view()),
    path("incidents/causes", incidents.Causes.as_view()),
    *(
        path(f"incidents/<uuid:id>/{verb}", actions.ActOnIncident.as_view(verb=verb))
        for verb, action in ACTIONS.items()
        if action.on_incidents
    ),
    path("migrations/preview", actions.PreviewMigration.as_view()),
    path("batches", batches.Batches.as_view()),
    path("batches/<uuid:id>", batches.OneBatch.as_view()),
    path("batches/<uuid:id>/items", batches.BatchItems.as_view()),
    path("holds", holds.Holds.as_view()),
    path("holds/release", holds.Release.as_view()),
    path("messages", post.Messages.as_view()),
    path("messages/<uuid:id>", post.OneMessage.as_view()),
    path("signals", post.Signals.as_view()),
    path("jobs/lease", workers.Lease.as_view()),
    path("jobs/<uuid:id>/extend", workers.Extend.as_view()),
    path("jobs/<uuid:id>/complete", workers.Complete.as_view()),
    path("jobs/<uuid:id>/fail", workers.Fail.as_view()),
]
