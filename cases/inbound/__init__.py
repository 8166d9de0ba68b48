"""What comes in through webhooks and mailboxes. Each request or mail is kept, and then made a message."""
