from django.urls import path

from cases.mcp_server.views import McpView

urlpatterns = [path("mcp", McpView.as_view())]
