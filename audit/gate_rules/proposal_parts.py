from audit.gate_rules.loosening import loosenings
from audit.gate_rules.proposal_trial import PastCallsTrial
from modeler.proposals.extensions import add_trial, loosens

loosens("gate")(loosenings)
add_trial(PastCallsTrial())
