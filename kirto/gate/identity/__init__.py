"""Who is calling: virtual keys and identity-provider tokens."""
