"""Sign-off: where a workspace asks for it, a change to what runs waits as a proposal for a second person.

    open ─▶ approved    by a modeler who is none of its authors
         ─▶ emergency   by an admin, with a reason ─▶ reviewed
         ─▶ rejected | withdrawn
         ─▶ void        when one of its drafts is edited, or anything else is published

A proposal's files and summary never change. Every change of status holds the administration record's lock,
which also orders deployments. `publish` itself refuses what no proposal stands behind.
"""
