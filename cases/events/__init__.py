"""The feed of events, and the subscriptions that post them to other systems."""
