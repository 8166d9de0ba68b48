from cases.inbox.attention import snoozes
from cases.sweeper import every

every(15)(snoozes.end_those_due)
