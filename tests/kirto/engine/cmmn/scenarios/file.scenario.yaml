name: A variable's changes are its case file item's events
source: CMMN 1.1, Table 8.2
models: [file.cmmn]
start: file
steps:
  - set: {claim: {amount: 10}}
  - expect: {completed: {onClaim: 1, onUpdate: 0}}
  - set: {claim: {amount: 20}}
  - set: {claim: {amount: 20}}
  - expect: {completed: {onUpdate: 1, onReplace: 0, onDelete: 0}}
  - set: {claim: null}
  - expect: {completed: {onUpdate: 1, onDelete: 1}}
---
name: Each element that a list gains is created, and is a child added to its parent
source: CMMN 1.1, Table 8.2
models: [file.cmmn]
start: file
variables: {claim: {amount: 10}}
steps:
  - set: {claim: {amount: 10, photos: [a.jpg, b.jpg]}}
  - expect: {waiting: [assess, review, review], completed: {onClaim: 1, onChild: 2, onUpdate: 0}}
  - set: {claim: {amount: 10, photos: [b.jpg]}}
  - expect: {waiting: [assess, review, review], completed: {onChildGone: 1}}
---
name: Creating the target of a reference adds the reference
source: CMMN 1.1, Table 8.2
models: [file.cmmn]
start: file
variables: {claim: {amount: 10}}
steps:
  - set: {policy: H-1}
  - expect: {completed: {onReference: 1}}
---
name: A task's parameters are read from the case file and written to it
models: [file.cmmn]
start: file
variables: {claim: {amount: 10}}
steps:
  - complete: assess
  - expect: {variables: {reserve: 20}}
