"""Evaluations and shadows: a draft of an agent answers cases that people review, beside today's agent.

Invariants
- Only the model is called. A tool is answered from the record, and no case changes.
- A draft sees a case as it was when the live agent began, and nothing that came after the live answer.
- An evaluation earns no autonomy, since its reviews were known when the draft was written.
- A shadow answers only cases that come after it, each once. It gains only by answering before the review.
"""
