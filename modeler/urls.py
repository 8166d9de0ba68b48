from django.urls import path

from modeler.api import (
    conversions,
    deployments,
    drafts,
    environment,
    folders,
    offers,
    play,
    publications,
    suggestions,
)
from modeler.causes.views import CausesView
from modeler.renaming.views import RenamesView, RenameUsesView
from modeler.shares import views as shares

urlpatterns = [
    path("deployments", deployments.DeploymentsView.as_view()),
    path("deployments/retirements", deployments.RetirementsView.as_view()),
    path("deployments/files", folders.FolderView.as_view()),
    path("definitions", deployments.DefinitionsView.as_view()),
    path("shares", shares.SharesView.as_view()),
    path("shares/<int:id>/promote", shares.PromoteView.as_view()),
    path("shares/<int:id>/withdraw", shares.WithdrawView.as_view()),
    path("env", environment.EnvironmentView.as_view()),
    path("env/<str:name>", environment.VariableView.as_view()),
    path("offers", offers.OffersView.as_view()),
    path("offers/<int:id>", offers.OfferView.as_view()),
    path("models", drafts.ModelsView.as_view()),
    path("models/conversion", conversions.ConversionView.as_view()),
    path("models/import", drafts.ImportView.as_view()),
    path("models/steps-template", drafts.StepsTemplateView.as_view()),
    path("models/<int:id>", drafts.ModelView.as_view()),
    path("models/<int:id>/publish", publications.PublishView.as_view()),
    path("models/<int:id>/own-ids", drafts.OwnIdsView.as_view()),
    path("models/<int:id>/causes", CausesView.as_view()),
    path("models/<int:id>/renames", RenamesView.as_view()),
    path("models/<int:id>/rename-uses", RenameUsesView.as_view()),
    path("models/<int:id>/suggestions", suggestions.SuggestionsView.as_view()),
    path("models/<int:id>/versions", drafts.VersionsView.as_view()),
    path("models/<int:id>/versions/<str:hash>", drafts.VersionContentView.as_view()),
    path("models/<int:id>/play", play.PlayView.as_view()),
    path("models/<int:id>/scenarios", play.ScenariosView.as_view()),
    path("models/<int:id>/scenarios/<int:scenario>", play.ScenarioView.as_view()),
]
