from django.apps import AppConfig


class InboundConfig(AppConfig):
    name = "cases.inbound"

    def ready(self) -> None:
        from cases.inbound import deliveries, mailboxes
        from cases.messaging import messages
        from modeler import publishing

        messages.FOLLOWERS.append(deliveries.follow_message)
        publishing.FOLLOWERS.append(mailboxes.follow_publication)
