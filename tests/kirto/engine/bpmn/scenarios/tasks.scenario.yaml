name: Plain and manual tasks pass, and every other kind waits
models: [models/every-task.bpmn]
start: every-task
variables: {price: 0.1}
steps:
  - expect: {waiting: [review]}
  - complete: review
  - expect: {waiting: [charge]}
  - complete: charge
    result: {body: {id: p-7}}
  - expect: {waiting: [total]}
  - complete: total
  - expect: {waiting: [notify]}
  - complete: notify
  - expect: {waiting: [answer]}
  - message: reply
    variables: {ok: true}
  - expect: {waiting: [], status: completed, variables: {paymentId: p-7, sum: 0.3, ok: true}}
---
name: An error that nothing catches is an incident, and a retry starts the work again
models: [models/every-task.bpmn]
start: every-task
steps:
  - complete: review
  - fail: charge
    code: DECLINED
  - expect: {waiting: [], incidents: {charge: DECLINED}}
  - retry: charge
  - expect: {waiting: [charge], status: running}
---
name: An input stays the task's own, and an output can set part of a variable
models: [models/mapped.bpmn]
start: mapped
variables: {amount: 4, limit: 1, result: {kept: true}}
steps:
  - complete: review
  - expect: {variables: {limit: 1, result: {kept: true, limit: 8}}}
---
name: A called process shares only what is mapped
models: [models/caller.bpmn, models/callee.bpmn]
start: caller
variables: {amount: 1}
steps:
  - complete: work
    variables: {amount: 99}
  - expect: {waiting: [after], variables: {amount: 1, answer: 20}}
---
name: A call can choose among candidates and share every variable
models: [models/sharing-caller.bpmn, models/callee.bpmn]
start: sharing-caller
variables: {target: callee, amount: 1}
steps:
  - complete: work
    variables: {amount: 99}
  - expect: {waiting: [], status: completed, variables: {amount: 99}}
---
name: A business rule task evaluates its decision
models: [models/decided.bpmn, models/discount.dmn]
start: decided
variables: {price: 19.9}
steps:
  - expect: {status: completed, variables: {off: 1.99}}
