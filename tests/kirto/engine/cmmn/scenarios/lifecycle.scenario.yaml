name: Suspending a stage suspends its items, and resuming returns each to the state it had
source: CMMN 1.1, Table 8.9
models: [lifecycle.cmmn]
start: lifecycle
steps:
  - disable: declined
  - suspend: stage
  - expect:
      states: {stage: suspended, running: suspended, offered: suspended, declined: suspended, later: suspended, alarm: suspended}
      completed: {onSuspend: 1}
  - {complete: running, refused: true}
  - {activate: offered, refused: true}
  - {resume: running, refused: true}
  - resume: stage
  - expect:
      states: {stage: active, running: active, offered: enabled, declined: disabled, later: available, alarm: available}
---
name: What happens during a suspension takes effect on resuming
source: CMMN 1.1, Table 8.9
models: [lifecycle.cmmn]
start: lifecycle
steps:
  - suspend: stage
  - complete: outside
  - advance: PT2H
  - expect: {states: {later: suspended}, completed: {alarm: 0, rung: 0}}
  - resume: stage
  - expect: {waiting: [running, later], completed: {alarm: 1, rung: 1}}
---
name: A task suspended on its own stays so when its stage resumes, and holds the stage open
source: CMMN 1.1, Table 8.9
models: [lifecycle.cmmn]
start: lifecycle
steps:
  - suspend: running
  - suspend: stage
  - resume: stage
  - expect: {states: {running: suspended, offered: enabled}}
  - {complete: stage, refused: true}
  - resume: running
  - complete: running
  - complete: stage
  - expect: {states: {stage: completed, offered: terminated, alarm: terminated}}
---
name: An exit criterion ends a suspended stage and its items
source: CMMN 1.1, Table 8.8
models: [lifecycle.cmmn]
start: lifecycle
steps:
  - disable: declined
  - suspend: stage
  - occur: abort
  - expect:
      waiting: [outside]
      states: {stage: terminated, running: terminated, declined: terminated, alarm: terminated}
      completed: {onExit: 1, onTerminate: 0}
---
name: Terminating a task is a different event from its exit
source: CMMN 1.1, Table 8.8
models: [lifecycle.cmmn]
start: lifecycle
steps:
  - terminate: running
  - expect: {states: {running: terminated}, completed: {onTerminate: 1, onExit: 0}}
---
name: A disabled item stays disabled when its stage completes
source: CMMN 1.1, Table 8.9
models: [lifecycle.cmmn]
start: lifecycle
steps:
  - disable: declined
  - complete: running
  - complete: stage
  - expect: {states: {stage: completed, declined: disabled}}
---
name: The case itself can be suspended, reactivated and terminated
source: CMMN 1.1, Table 8.6
models: [lifecycle.cmmn]
start: lifecycle
steps:
  - suspend: plan
  - {complete: outside, refused: true}
  - {occur: abort, refused: true}
  - resume: plan
  - complete: outside
  - suspend: plan
  - terminate: plan
  - expect: {waiting: [], status: terminated}
---
name: A suspended listener cannot be raised, and a milestone never can
source: CMMN 1.1, Table 8.11
models: [lifecycle.cmmn]
start: lifecycle
steps:
  - suspend: abort
  - {occur: abort, refused: true}
  - {occur: onExit, refused: true}
  - {occur: alarm, refused: true}
  - resume: abort
  - occur: abort
  - expect: {states: {stage: terminated}}
