name: A small claim that the agent supports is paid with no approval
models: [refund.bpmn, refund-limit.dmn]
start: refund
variables: {orderId: A-1002, amount: 19.99, claim: Two mugs arrived broken.}
steps:
  - complete: assess
    variables: {recommendation: refund, cause: damaged}
  - expect: {waiting: [pay], variables: {limit: 200}, fields: {amount: 19.99, cause: damaged}}
  - complete: pay
  - expect: {status: completed, completed: {refunded: 1, approve: 0}}
---
name: A claim over the limit is paid once a person approves
models: [refund.bpmn, refund-limit.dmn]
start: refund
variables: {orderId: A-1001, amount: 249.90, claim: The water tank is cracked.}
steps:
  - complete: assess
    variables: {recommendation: refund, cause: damaged}
  - expect: {waiting: [approve]}
  - complete: approve
    variables: {approved: true}
  - complete: pay
  - expect: {status: completed, completed: {refunded: 1}}
---
name: Only a person declines a claim, however small
models: [refund.bpmn, refund-limit.dmn]
start: refund
variables: {orderId: A-1004, amount: 5, claim: I changed my mind.}
steps:
  - complete: assess
    variables: {recommendation: decline, cause: changed mind}
  - expect: {waiting: [approve], variables: {limit: 0}}
  - complete: approve
    variables: {approved: false}
  - expect: {status: completed, completed: {declined: 1, pay: 0}}
---
name: A late approval goes to a supervisor
models: [refund.bpmn, refund-limit.dmn]
start: refund
variables: {orderId: A-1003, amount: 689, claim: The desk never arrived.}
steps:
  - complete: assess
    variables: {recommendation: refund, cause: not received}
  - advance: P2D
  - expect: {waiting: [Supervisor review], variables: {limit: 100}}
  - complete: Supervisor review
    variables: {approved: true}
  - expect: {waiting: [pay]}
---
name: When the agent reaches a bound, a person assesses the claim
models: [refund.bpmn, refund-limit.dmn]
start: refund
variables: {orderId: A-1008, amount: 36.40, claim: I no longer need the lamp.}
steps:
  - fail: assess
    code: AGENT_MAX_ITERATIONS
  - expect: {waiting: [Assess by hand]}
  - complete: Assess by hand
    variables: {recommendation: refund, cause: changed mind}
  - expect: {waiting: [pay], variables: {limit: 50}}
