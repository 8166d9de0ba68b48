"""Signed hash chains: a case's record, Gate's trail and the administration record are all one of these.

Only `store` needs Django; links, keys and exports work on a machine with no database.
"""
