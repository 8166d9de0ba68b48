"""Agent plans in MPLP v1.0, run as ordinary cases.

    context, plan, bindings ─▶ starting ─▶ a case of the process in rounds.py:
        write the plan ─▶ compile it (compiling, steps) and pin it ─▶ confirm ─▶ call the compiled process
    the record ─▶ exporting ─▶ context, plan, confirm, trace

The server's side (stored, jobs, drafting, forgetting, overview, the API) is all that uses Django.
"""
