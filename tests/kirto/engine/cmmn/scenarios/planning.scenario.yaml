name: An item can be planned only while its applicability rule holds, and then more than once
models: [planning.cmmn]
start: planning
steps:
  - {plan: expert, refused: true}
  - set: {amount: 5000}
  - plan: expert
  - plan: expert
  - expect: {waiting: [lead, expert, expert]}
  - set: {amount: 5}
  - {plan: expert, refused: true}
---
name: A case with items left to plan waits to be completed by hand
source: CMMN 1.1, Table 8.12
models: [planning.cmmn]
start: planning
variables: {amount: 5000}
steps:
  - complete: lead
  - complete: fixed
  - expect: {waiting: [], states: {later: completed}, status: running}
  - complete: plan
  - expect: {status: completed}
---
name: A case completes once nothing applies any more
source: CMMN 1.1, Table 8.12
models: [planning.cmmn]
start: planning
variables: {amount: 5000}
steps:
  - complete: lead
  - complete: fixed
  - set: {amount: 5}
  - expect: {status: completed}
---
name: A human task's table plans into its stage, for as long as the task is open
models: [planning.cmmn]
start: planning
steps:
  - plan: assist
  - complete: lead
  - expect: {waiting: [assist, fixed]}
  - {plan: assist, refused: true}
---
name: An item planned into a stage that has not started waits for it
models: [planning.cmmn]
start: planning
steps:
  - plan: extra
  - expect: {waiting: [lead], states: {extra: available}}
  - complete: lead
  - expect: {waiting: [extra, fixed]}
---
name: Planning a plan fragment adds its items with their sentries
models: [planning.cmmn]
start: planning
variables: {amount: 5000}
steps:
  - plan: audit
  - expect: {waiting: [lead, sample], states: {report: available}}
  - complete: sample
  - expect: {waiting: [lead, report]}
---
name: A planned item obeys its own rules
models: [planning.cmmn]
start: planning
variables: {amount: 5000}
steps:
  - plan: signOff
  - complete: lead
  - complete: fixed
  - expect: {enabled: [signOff]}
  - {complete: plan, refused: true}
