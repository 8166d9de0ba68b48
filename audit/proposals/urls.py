from django.urls import path

from audit.proposals.views import ProposalReportView

urlpatterns = [path("proposals/<int:id>/report", ProposalReportView.as_view())]
