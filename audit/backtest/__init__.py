"""Back-tests: recorded cases run again, in memory, on changed models.

drafts, questions, rerun, comparison, report and what_if need no Django, so `kirto backtest` works offline.
"""
