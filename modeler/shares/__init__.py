"""Trying versions on a share of new cases.

    running ─▶ promoted     the same files are published for all, with a sign-off where that is required
            ─▶ withdrawn    at once, since it only leaves what was live

The versions of a running share are not `latest`, so all that does not start a case sees what is live. A start
draws its side; see `pinning.sides_for`. Both sides are open to the same starts, or a starter could choose.
"""
