"""The types of event, each with the sentence that describes it to an admin. See also docs/events.md."""

TYPES = {
    "case.started": "A case started.",
    "case.ended": "A case completed, was terminated or was cancelled.",
    "case.erased": "A case's data was erased.",
    "task.opened": "A task opened.",
    "task.assigned": "A task was claimed, handed over or released.",
    "task.completed": "Someone completed a task.",
    "task.withdrawn": "A task closed without being completed.",
    "incident.raised": "A step of a case failed and needs an operator.",
    "incident.resolved": "An incident was resolved.",
    "subscription.tested": "An admin sent a test event to one subscription.",
    "autonomy.earned": "An agent's record now lets it act alone at a step, in a segment.",
    "autonomy.lost": "It no longer does, after a disagreement or a change to the agent.",
    "autonomy.stopped": "Someone returned an agent, a step or a segment to full review.",
    "autonomy.resumed": "Someone ended such a full review.",
    "checkpoint.made": "The daily checkpoint was signed.",
}
