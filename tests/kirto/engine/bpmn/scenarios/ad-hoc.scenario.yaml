name: Activities repeat until the condition holds, which cancels the rest
models: [models/ad-hoc-until.bpmn]
start: ad-hoc-until
steps:
  - expect: {waiting: [], enabled: [call, read]}
  - activate: call
  - complete: call
  - activate: call
  - activate: read
  - expect: {waiting: [call, read], enabled: []}
  - complete: call
    variables: {enough: true}
  - expect: {waiting: [after], completed: {call: 2, read: 0}}
---
name: What runs may be left to finish
models: [models/ad-hoc-patient.bpmn]
start: ad-hoc-patient
steps:
  - activate: call
  - activate: read
  - complete: call
    variables: {enough: true}
  - expect: {waiting: [read], enabled: []}
  - complete: read
  - complete: summarise
  - expect: {waiting: [after]}
---
name: In sequence, one activity runs at a time
models: [models/ad-hoc-in-turn.bpmn]
start: ad-hoc-in-turn
steps:
  - activate: read
  - activate: call
    refused: true
  - complete: read
  - expect: {enabled: []}
  - complete: summarise
  - expect: {enabled: [call]}
  - disable: call
  - expect: {waiting: [after]}
---
name: Completing the sub-process declines all that it offers
models: [models/ad-hoc-until.bpmn]
start: ad-hoc-until
steps:
  - complete: research
  - expect: {waiting: [after], enabled: []}
