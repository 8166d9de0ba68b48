from django.apps import AppConfig


class LedgerConfig(AppConfig):
    name = "kirto.ledger.store"
    label = "ledger"
