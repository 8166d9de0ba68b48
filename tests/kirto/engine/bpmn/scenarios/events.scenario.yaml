name: A link carries the token to its catch event
models: [models/links.bpmn]
start: links
steps:
  - complete: a
  - expect: {waiting: [b], completed: {jump: 1, land: 1}}
---
name: Started by hand, a process takes its plain start event
models: [models/starts.bpmn]
start: starts
steps:
  - expect: {waiting: [h]}
---
name: A message start event starts only its own branch
models: [models/starts.bpmn]
start: starts
start_event: byMessage
steps:
  - expect: {waiting: [m]}
---
name: A signal start event starts only its own branch
models: [models/starts.bpmn]
start: starts
start_event: bySignal
steps:
  - expect: {waiting: [s]}
---
name: A timer start event starts only its own branch
models: [models/starts.bpmn]
start: starts
start_event: byTimer
steps:
  - expect: {waiting: [t]}
---
name: A conditional start event holds the case until its condition is true
models: [models/conditional-start.bpmn]
start: conditional-start
variables: {degrees: 20}
steps:
  - expect: {waiting: [], status: running}
  - set: {degrees: 31}
  - expect: {waiting: [cool]}
---
name: A daily 02:30 timer fires once on the day when the clocks go forward
models: [models/nightly.bpmn]
start: nightly
at: 2030-03-31T00:00:00+01:00
steps:
  - advance: PT23H
  - expect: {completed: {night: 1}}
  - advance: P1D
  - expect: {completed: {night: 2}}
---
name: A daily 02:30 timer fires once on the day when the clocks go back
models: [models/nightly.bpmn]
start: nightly
at: 2030-10-27T00:00:00+02:00
steps:
  - advance: PT25H
  - expect: {completed: {night: 1}}
  - advance: P1D
  - expect: {completed: {night: 2}}
---
name: Timers fire at a date, after a computed duration, and a counted number of times
models: [models/timers.bpmn]
start: timers
variables: {pause: PT30M}
steps:
  - advance: P1DT7H59M
  - expect: {completed: {date: 0}}
  - advance: PT1M
  - expect: {completed: {date: 1}}
  - advance: PT30M
  - expect: {waiting: [open]}
  - advance: P1D
  - expect: {completed: {twice: 2}}
---
name: A timer that cannot be read is an incident
models: [models/timers.bpmn]
start: timers
variables: {pause: soon}
steps:
  - advance: P2D
  - expect: {incidents: {computed: TIMER_INVALID}}
---
name: A message finds its instance by key
models: [models/keyed.bpmn]
start: keyed
variables: {orders: [7, 8]}
steps:
  - message: payment
    key: 9
    refused: true
  - message: payment
    key: 8
    variables: {amount: 80}
  - message: payment
    key: 7
    variables: {amount: 70}
  - expect: {waiting: [], status: completed, variables: {amounts: [70, 80]}}
---
name: Thrown messages and signals reach other branches, with their inputs
models: [models/talking.bpmn]
start: talking
steps:
  - complete: speak
  - expect: {waiting: [check, heard], variables: {word: hello}}
  - complete: check
  - expect: {waiting: [flee]}
---
name: Two signals in one step are both heard
models: [models/two-signals.bpmn]
start: two-signals
steps:
  - complete: go
  - expect: {completed: {pinged: 2}}
---
name: A multiple event waits for any trigger, and a parallel one for all
models: [models/multiple.bpmn]
start: multiple
steps:
  - message: yes
  - signal: right
  - expect: {status: running}
  - message: left
  - expect: {waiting: [], status: completed}
---
name: An escalation leaves its thrower running, and one that nothing catches has no effect
models: [models/escalating.bpmn]
start: escalating
steps:
  - complete: a
  - expect: {waiting: [b, inform], variables: {why: LATE}}
  - complete: b
  - expect: {waiting: [after, inform]}
---
name: An error end event that nothing catches is an incident on that event
models: [models/failing.bpmn]
start: failing
steps:
  - complete: a
  - expect: {incidents: {boom: BROKEN}, completed: {boom: 0}}
---
name: An event sub-process learns the code, and does not catch its own error
models: [models/handled.bpmn]
start: handled
steps:
  - fail: a
    code: 404
  - expect: {waiting: [mend], variables: {code: "404"}}
  - complete: mend
  - expect: {incidents: {again: WORSE}}
---
name: An interrupting event sub-process ends the others and stops them from starting
models: [models/deadline.bpmn]
start: deadline
steps:
  - message: status
  - expect: {waiting: [a, tell]}
  - advance: P1D
  - expect: {waiting: [close]}
  - message: status
    refused: true
  - complete: close
  - expect: {waiting: [], status: completed}
---
name: A condition that the last task makes true still interrupts its sub-process
models: [models/last-moment.bpmn]
start: last-moment
steps:
  - complete: a
    variables: {risk: 9}
  - expect: {waiting: [escalate]}
---
name: A terminate end event ends the other branch
models: [models/terminating.bpmn]
start: terminating
steps:
  - complete: a
  - expect: {waiting: [], status: completed}
---
name: In a process that collects failures, an error ends its own branch and what depends on it
models: [models/tolerant.bpmn]
start: tolerant
steps:
  - complete: a
  - fail: b
    code: LOST
  - expect: {waiting: [independent], status: running}
  - complete: independent
  - expect:
      status: completed
      completed: {dependent: 0}
      variables: {failures: [{element: b, code: LOST, message: ""}]}
---
name: With no failure, such a process runs as any other
models: [models/tolerant.bpmn]
start: tolerant
steps:
  - complete: independent
  - complete: a
  - complete: b
  - expect: {waiting: [dependent]}
