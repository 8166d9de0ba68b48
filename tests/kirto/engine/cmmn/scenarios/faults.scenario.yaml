name: A sentry can take up the failure of a task, which then does not hold the case open
source: CMMN 1.1, Tables 8.8 and 8.12
models: [faults.cmmn]
start: faults
steps:
  - {fail: watched, code: DECLINED}
  - expect: {waiting: [mend, unwatched], states: {watched: failed}, status: running}
  - complete: mend
  - complete: unwatched
  - expect: {states: {watched: failed}, status: completed}
---
name: A failed task can be reactivated
source: CMMN 1.1, Table 8.8
models: [faults.cmmn]
start: faults
steps:
  - {fail: watched, code: DECLINED}
  - reactivate: watched
  - expect: {waiting: [watched, mend, unwatched]}
---
name: A failure that no sentry takes up is an incident, and a retry reactivates the task
models: [faults.cmmn]
start: faults
steps:
  - complete: watched
  - {fail: unwatched, code: DECLINED}
  - expect: {states: {unwatched: failed}, incidents: {unwatched: DECLINED}}
  - retry: unwatched
  - complete: unwatched
  - expect: {status: completed}
---
name: A person can complete the case in spite of a failed task
models: [faults.cmmn]
start: faults
steps:
  - complete: watched
  - {fail: unwatched, code: DECLINED}
  - complete: plan
  - expect: {status: completed}
