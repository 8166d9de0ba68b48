from django.urls import path

from cases.api import actions, batches, cases, external_workers, incidents, messages, remedies, stop_switches
from cases.api.fields import Fields
from cases.api.spreadsheets import CasesAsCsv, CasesAsXlsx
from cases.operations.actions import ACTIONS

urlpatterns = [
    path("cases", cases.Cases.as_view()),
    path("cases.csv", CasesAsCsv.as_view()),
    path("cases.xlsx", CasesAsXlsx.as_view()),
    path("cases/<uuid:id>", cases.OneCase.as_view()),
    *(path(f"cases/<uuid:id>/{verb}", actions.ActOnCase.as_view(verb=verb)) for verb in ACTIONS),
    path("fields", Fields.as_view()),
    path("incidents", incidents.Incidents.as_view()),
    path("cases/<uuid:id>/remedies", remedies.CaseRemedies.as_view()),
    path("incidents/<uuid:id>/remedies", remedies.IncidentRemedies.as_view()),
    path("incidents/selection", incidents.Selection.as_view()),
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
    path("holds", stop_switches.Holds.as_view()),
    path("holds/release", stop_switches.Release.as_view()),
    path("messages", messages.Messages.as_view()),
    path("messages/<uuid:id>", messages.OneMessage.as_view()),
    path("signals", messages.Signals.as_view()),
    path("jobs/lease", external_workers.Lease.as_view()),
    path("jobs/<uuid:id>/extend", external_workers.Extend.as_view()),
    path("jobs/<uuid:id>/complete", external_workers.Complete.as_view()),
    path("jobs/<uuid:id>/fail", external_workers.Fail.as_view()),
]
