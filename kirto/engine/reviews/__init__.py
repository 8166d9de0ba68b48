"""People's reviews of an agent's answers, and the autonomy that a record of agreement earns.

    agent's step ─▶ answer (answers.py) ─▶ reviewing task (tasks.py) ─▶ a person, and their review
                                                  └─▶ track record, an input ─▶ passed (rule.py)

Invariants
- A model in which no task has `reviews` derives none of these entries.
- Whatever is in doubt asks a person.
- A task that is passed gives no approval and has no completer.
"""
