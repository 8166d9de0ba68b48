"""Receipts of the writes that browsers send, which make each of them safe to repeat."""
