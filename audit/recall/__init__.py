"""The cases that a version, a table's rule, a language model or a Gate rule touched, and their sum.

It is read from the records, which every release has kept, and stores nothing.
"""
