from audit.proposals.backtest_trial import BacktestTrial
from modeler.proposals.extensions import add_trial

add_trial(BacktestTrial())
