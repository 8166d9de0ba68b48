name: Parameters pass to a process and back, a decision follows, and a non-blocking job holds only the case
models: [calls.cmmn, checking.bpmn, band.dmn, rules.cmmn]
start: calls
variables: {amount: 5}
steps:
  - complete: check
  - expect: {waiting: [notify], variables: {verdict: 60, band: high}, completed: {notify: 1}, status: running}
  - complete: notify
  - expect: {completed: {notify: 1}, status: completed}
---
name: An error in the called process fails the process task
models: [calls.cmmn, checking.bpmn, band.dmn, rules.cmmn]
start: calls
variables: {amount: 5}
steps:
  - {fail: check, code: BROKEN}
  - expect: {waiting: [recover], states: {process: failed}}
---
name: Suspending a process task holds its process
models: [calls.cmmn, checking.bpmn, band.dmn, rules.cmmn]
start: calls
variables: {amount: 5}
steps:
  - suspend: process
  - {complete: check, refused: true}
  - resume: process
  - complete: check
  - expect: {states: {process: completed}}
---
name: A call activity runs a case and gets its variables
models: [calls.cmmn, checking.bpmn, band.dmn, rules.cmmn]
start: calling
variables: {amount: 5, strict: false}
steps:
  - {complete: gate, variables: {note: seen}}
  - complete: careful
  - expect: {waiting: [after], variables: {note: seen}}
---
name: A boundary event ends the case that its call activity runs
models: [calls.cmmn, checking.bpmn, band.dmn, rules.cmmn]
start: calling
variables: {amount: 5, strict: false}
steps:
  - advance: P1D
  - expect: {waiting: [], states: {gate: terminated}, status: completed}
