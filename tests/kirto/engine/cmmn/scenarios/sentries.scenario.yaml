name: A sentry keeps its on-parts until its if-part holds
models: [sentries.cmmn]
start: sentries
steps:
  - complete: a
  - complete: b
  - set: {amount: 50}
  - expect: {states: {both: available}}
  - set: {amount: 500}
  - expect: {states: {both: active}}
---
name: A variable that is not set means not yet
models: [sentries.cmmn]
start: sentries
steps:
  - expect: {states: {whenUrgent: available}, status: running}
  - {complete: a, variables: {urgent: true}}
  - expect: {states: {whenUrgent: active}}
---
name: A sentry that is triggered on its event forgets an event that came too early
models: [sentries.cmmn]
start: sentries
steps:
  - complete: a
  - set: {amount: 500}
  - expect: {states: {atOnce: available}}
---
name: A sentry that is triggered on its event sees the variables that the event brought
models: [sentries.cmmn]
start: sentries
steps:
  - {complete: a, variables: {amount: 500}}
  - expect: {states: {atOnce: active}}
---
name: An on-part that names an exit criterion hears only an exit through it
models: [sentries.cmmn]
start: sentries
steps:
  - complete: b
  - expect: {states: {doomed: terminated, throughSecond: active}}
---
name: An exit through another criterion goes unheard
models: [sentries.cmmn]
start: sentries
steps:
  - complete: a
  - expect: {states: {doomed: terminated, throughSecond: available}}
---
name: An exit criterion that already holds keeps its task from running
models: [sentries.cmmn]
start: sentries
variables: {skip: true}
steps:
  - expect: {states: {skipped: terminated}, completed: {skipped: 0}}
---
name: An exit by if-part comes before what the same completion would start
models: [sentries.cmmn]
start: sentries
steps:
  - {complete: a, variables: {cancelled: true, amount: 500, urgent: true}}
  - expect: {states: {atOnce: terminated, whenUrgent: terminated}, status: terminated}
---
name: An if-part that is not true or false is an incident until it is mended
models: [sentries.cmmn]
start: sentries
steps:
  - set: {urgent: very}
  - expect: {incidents: {whenUrgent: EXPRESSION_FAILED}}
  - set: {urgent: true}
  - retry: whenUrgent
  - expect: {states: {whenUrgent: active}, status: running}
