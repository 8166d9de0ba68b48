"""Keeps people from deciding what is another's to decide, whichever semantics a case runs on.

A server and Play ask these before they give a case an input. A step never does, so a replay does not either.
"""
