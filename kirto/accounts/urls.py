from django.urls import path

from kirto.accounts import schema  # noqa: F401 (importing it registers the security schemes)
from kirto.accounts.views import absences, administration, people, secrets, session, tokens, workspaces

urlpatterns = [
    path("session", session.SessionView.as_view()),
    path("session/password", session.PasswordView.as_view()),
    path("session/oidc", session.ProviderStartView.as_view()),
    path("session/oidc/callback", session.ProviderCallbackView.as_view()),
    path("users", people.UsersView.as_view()),
    path("users/<str:username>", people.UserView.as_view()),
    path("users/<str:username>/sign-in-link", people.SignInLinkView.as_view()),
    path("users/<str:username>/absence", absences.AbsenceView.as_view()),
    path("workspaces", workspaces.WorkspacesView.as_view()),
    path("workspaces/<str:name>", workspaces.WorkspaceView.as_view()),
    path("groups", people.GroupsView.as_view()),
    path("groups/<path:name>", people.GroupView.as_view()),
    path("tokens", tokens.TokensView.as_view()),
    path("tokens/<int:id>", tokens.TokenView.as_view()),
    path("secrets", secrets.SecretsView.as_view()),
    path("secrets/<path:name>/origins", secrets.OriginsView.as_view()),
    path("secrets/<path:name>", secrets.SecretView.as_view()),
    path("administration", administration.ChangesView.as_view()),
    path("administration/check", administration.CheckView.as_view()),
    path("administration/export", administration.ExportView.as_view()),
]
