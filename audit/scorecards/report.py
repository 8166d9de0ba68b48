"""One step's scorecard, as its page shows it."""

from decimal import Decimal
from typing import Any

from audit.scorecards import figures, stops
from audit.scorecards.costs import costs_of
from audit.scorecards.figures import MOST_ANSWERS, MOST_ROWS, Answer, grouped, summary
from audit.scorecards.models import Review, Score, Stop
from audit.scorecards.scoring import values_in
from audit.scorecards.steps import Step
from audit.scorecards.tracks import EVERY_CASE, latest, segment_name
from kirto.calls.stop_switches import stop_reason
from kirto.engine.reviews.comparing import differences
from kirto.engine.reviews.rule import DEFAULT_AGREEMENT, still_needed, wilson
from kirto.gate.api.policy import in_force

MOST_DIFFERENCES = 50


def report(step: Step, answers: list[Answer], shown: list[Answer]) -> dict[str, Any]:
    """`shown` are those of the step's latest `answers` that the filters leave."""
    costs = costs_of({each.id: each.calls for each in shown})
    threshold = step.autonomy.agreement if step.autonomy else DEFAULT_AGREEMENT
    agent = step.agent or (answers[-1].agent if answers else "")
    switches = list(stops.over(step.definition, step.element, agent).order_by("since"))

    def rows(groups: dict[Any, list[Answer]]) -> list[tuple[Any, list[Answer], dict[str, Any]]]:
        return [(key, group, summary(group, costs)) for key, group in list(groups.items())[:MOST_ROWS]]

    segments = rows(grouped((each for each in shown if each.opened_at), lambda each: each.segment_key))
    held = bool(stop_reason(("agent", agent), ("definition", step.definition)))
    # An agent that has just been changed has no answers yet, and so no track.
    track = next((each.track for each in reversed(answers) if step.version in ("", each.version)), "")
    return {
        "name": step.name,
        "title": step.title,
        "agent": agent,
        "autonomy": step.autonomy and _settings(step),
        "threshold": threshold,
        "currency": in_force().policy.config.currency,
        "truncated": len(answers) >= MOST_ANSWERS,
        "total": summary(shown, costs),
        "fields": figures.fields(shown),
        "segments": [
            {
                **counts,
                "key": key,
                "name": next((each.segment for each in group if each.segment is not None), None),
                **_standing(
                    step, track, key, threshold, held or any(s.segment_key in ("", key) for s in switches)
                ),
            }
            for key, group, counts in segments
        ],
        "versions": [
            {**counts, "version": key, "since": group[0].proposed_at, "published": key == step.version}
            for key, group, counts in rows(grouped(shown, lambda each: each.version))
        ],
        "models": [
            {**counts, "model": key} for key, _, counts in rows(grouped(shown, lambda each: each.model))
        ],
        "weeks": [{**counts, "week": key} for key, _, counts in rows(grouped(shown, figures.week_of))],
        "reviewers": figures.reviewers(answers, shown),
        "stops": [stop_json(each) for each in switches],
    }


def _settings(step: Step) -> dict[str, Any]:
    assert step.autonomy is not None
    segment, when = (each and each.text for each in (step.autonomy.segment, step.autonomy.when))
    return {
        "agreement": step.autonomy.agreement,
        "sample": step.autonomy.sample,
        "segment": segment,
        "when": when,
    }


def _standing(step: Step, track: str, segment: str, threshold: Decimal, stopped: bool) -> dict[str, Any]:
    """Where a case that came now would stand, on the version that is published."""
    reviews = latest(track, segment) if segment else []
    earned = wilson(sum(reviews), len(reviews)).low >= threshold
    # A segment from before the model named any, or from when it named others, gets no more cases.
    in_use = step.autonomy and segment and (segment == EVERY_CASE) == (step.autonomy.segment is None)
    return {
        "window": figures.agreement(sum(reviews), len(reviews)),
        "needed": still_needed(reviews, threshold) if segment else None,
        "state": "off" if not in_use else "stopped" if stopped else "earned" if earned else "unproven",
    }


def stop_json(stop: Stop) -> dict[str, Any]:
    named = ("id", "agent", "definition", "element", "segment_key", "by", "why", "since")
    segment = segment_name(stop.segment_key) if stop.segment_key else None
    return {**{name: getattr(stop, name) for name in named}, "segment": segment}


def answer_json(score: Score) -> dict[str, Any]:
    review: Review = score.review
    proposed, left = values_in(score.proposed), values_in(review.left)
    found = [
        each for name in proposed if name in left for each in differences(proposed[name], left[name], name)
    ]
    own = ("answer", "definition", "element", "segment", "passed", "reviewer", "reviewed_at", "rejected")
    mistake = {"by": review.mistake_by, "why": review.mistake_why, "at": review.mistake_at}
    return {
        **{name: getattr(review, name) for name in own},
        "case": review.case_id,
        "at": score.counted_at or review.proposed_at,
        "agreed": score.agreed,
        "model": score.model,
        "erased": score.proposed is None,
        "proposed": proposed,
        "differences": [
            {"name": each.name, "proposed": each.proposed, "left": each.left}
            for each in found[:MOST_DIFFERENCES]
        ],
        "mistake": mistake if review.mistake_at else None,
    }
