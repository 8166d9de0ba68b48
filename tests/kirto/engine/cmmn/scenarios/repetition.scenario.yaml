name: A task with no entry criterion repeats while its rule holds
models: [repetition.cmmn]
start: repetition
steps:
  - complete: thrice
  - complete: thrice
  - complete: thrice
  - expect: {waiting: [], completed: {thrice: 3}}
---
name: A terminated task repeats too
source: CMMN 1.1, Table 8.8
models: [repetition.cmmn]
start: repetition
steps:
  - terminate: thrice
  - expect: {waiting: [thrice], completed: {thrice: 0}}
---
name: One event ends the running instance and starts the next
models: [repetition.cmmn]
start: repetition
variables: {stop: false}
steps:
  - occur: again
  - occur: again
  - occur: again
  - expect: {waiting: [thrice, latest], completed: {again: 3, latest: 0}}
  - set: {stop: true}
  - occur: again
  - expect: {waiting: [thrice]}
---
name: An event in one instance of a stage does not reach another
models: [repetition.cmmn]
start: repetition
steps:
  - occur: open
  - occur: open
  - complete: first
  - expect: {waiting: [thrice, first, second]}
  - complete: second
  - expect: {waiting: [thrice, first], completed: {round: 1}}
---
name: The event that opens a stage reaches the items of that instance once
models: [repetition.cmmn]
start: repetition
steps:
  - occur: open
  - expect: {completed: {opened: 1}}
  - occur: open
  - expect: {completed: {opened: 2}}
