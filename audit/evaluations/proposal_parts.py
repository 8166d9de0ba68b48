from audit.evaluations.proposal_trial import EvaluationTrial
from modeler.proposals.extensions import add_trial

add_trial(EvaluationTrial())
