"""Faults thrown at a production system on loopback, and what must hold through them."""
