name: A gateway with no way out is an incident, and a retry reads the corrected variable
models: [models/exclusive.bpmn]
start: exclusive
variables: {amount: 500}
steps:
  - expect: {status: incident, incidents: {size: NO_FLOW_TAKEN}}
  - set: {amount: 5000}
  - retry: size
  - expect: {waiting: [large], status: running}
---
name: An unset variable in a condition is an incident
models: [models/exclusive.bpmn]
start: exclusive
steps:
  - expect: {incidents: {size: VARIABLE_UNSET}}
  - set: {amount: 99.99}
  - retry: size
  - expect: {waiting: [small]}
---
name: Without start or end events, a task splits by its conditions and another merges each token
models: [models/implicit.bpmn]
start: implicit
variables: {x: 2}
steps:
  - expect: {waiting: [a, b]}
  - complete: a
  - complete: b
  - expect: {waiting: [merge, merge]}
  - complete: merge
  - complete: merge
  - expect: {waiting: [], status: completed}
---
name: A task takes its default flow when no condition holds
models: [models/implicit.bpmn]
start: implicit
variables: {x: 0}
steps:
  - expect: {waiting: [c]}
---
name: An inclusive join in a loop waits only for the branches of each round
models: [models/inclusive-loop.bpmn]
start: inclusive-loop
variables: {both: true}
steps:
  - complete: a
  - expect: {waiting: [b]}
  - complete: b
  - complete: check
    variables: {more: true, both: false}
  - expect: {waiting: [a]}
  - complete: a
  - complete: check
    variables: {more: false}
  - expect: {waiting: [], status: completed, completed: {join: 2}}
---
name: An inclusive join fires when the token that it waited for goes elsewhere
models: [models/inclusive-escape.bpmn]
start: inclusive-escape
steps:
  - complete: a
  - expect: {waiting: [b]}
  - complete: b
    variables: {returns: false}
  - expect: {waiting: [after]}
---
name: An inclusive join waits for a sub-process, and then for its boundary event's branch
models: [models/inclusive-boundary.bpmn]
start: inclusive-boundary
steps:
  - complete: a
  - expect: {waiting: [inner]}
  - advance: PT1H
  - expect: {waiting: [late]}
  - complete: late
  - expect: {waiting: [after]}
---
name: A parallel join takes one token from each flow and keeps the spare one
models: [models/spare-tokens.bpmn]
start: spare-tokens
steps:
  - complete: a
  - complete: b
  - expect: {waiting: [c]}
  - complete: c
  - expect: {waiting: [after]}
  - complete: after
  - expect: {waiting: [], status: running}
---
name: A message wins an event-based gateway, and the timer is gone
models: [models/event-gateway.bpmn]
start: event-gateway
steps:
  - expect: {waiting: []}
  - message: payment
  - advance: P3D
  - expect: {waiting: [ship], completed: {paid: 1, late: 0}}
---
name: A timer wins an event-based gateway, and the message is no longer awaited
models: [models/event-gateway.bpmn]
start: event-gateway
steps:
  - advance: P3D
  - expect: {waiting: [remind]}
  - message: payment
    refused: true
---
name: A signal wins an event-based gateway
models: [models/event-gateway.bpmn]
start: event-gateway
steps:
  - signal: stop
  - expect: {waiting: [], status: completed}
---
name: A condition wins an event-based gateway
models: [models/event-gateway.bpmn]
start: event-gateway
steps:
  - set: {waive: false}
  - expect: {status: running}
  - set: {waive: true}
  - expect: {waiting: [], status: completed}
