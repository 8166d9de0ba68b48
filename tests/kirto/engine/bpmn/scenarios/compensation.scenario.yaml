name: Later work is undone first, parallel work side by side, and nothing twice
models: [models/trip.bpmn]
start: trip
steps:
  - complete: hotel
  - complete: flight
  - complete: card
  - expect: {waiting: [undoCard]}
  - complete: undoCard
  - expect: {waiting: [undoHotel, undoFlight]}
  - complete: undoHotel
  - complete: undoFlight
  - expect: {waiting: [after]}
---
name: A throw that does not wait goes on beside its handler
models: [models/no-wait.bpmn]
start: no-wait
steps:
  - complete: book
  - expect: {waiting: [undoBook, after]}
  - complete: after
  - expect: {status: running}
  - complete: undoBook
  - expect: {waiting: [], status: completed}
---
name: A loop's boundary handler runs once, and an end event waits for it
models: [models/undo-loop.bpmn]
start: undo-loop
steps:
  - complete: book
  - complete: book
  - expect: {waiting: [undoBook]}
  - complete: undoBook
  - expect: {waiting: [], status: completed}
---
name: A compensation event sub-process runs for each instance, last first, with that instance's variables
models: [models/undo-by-sub-process.bpmn]
start: undo-by-sub-process
variables: {cities: [Oslo, Rome], undone: []}
steps:
  - complete: book
  - complete: book
  - expect: {waiting: [apologise]}
  - complete: apologise
  - complete: undoBook
  - complete: apologise
  - complete: undoBook
  - expect: {waiting: [], status: completed, variables: {undone: [Rome, Oslo]}}
---
name: An error's event sub-process undoes the work of the scope that it interrupted
models: [models/undo-on-error.bpmn]
start: undo-on-error
steps:
  - complete: book
  - fail: pay
    code: DECLINED
  - expect: {waiting: [undoBook]}
  - complete: undoBook
  - expect: {waiting: [], status: completed}
---
name: Cancelling ends a running sub-process without undoing its parts
models: [models/transaction.bpmn]
start: transaction
steps:
  - complete: book
  - complete: decide
  - expect: {waiting: [explain]}
---
name: A throw can name one activity inside a finished sub-process
models: [models/undo-part.bpmn]
start: undo-part
steps:
  - complete: book
  - complete: pay
  - expect: {waiting: [undoBook]}
---
name: Cancelling undoes the parts of a finished sub-process
models: [models/transaction.bpmn]
start: transaction
steps:
  - complete: book
  - complete: confirm
  - complete: decide
  - expect: {waiting: [undoBook]}
  - complete: undoBook
  - expect: {waiting: [explain]}
---
name: An error leaves a transaction without undoing anything
models: [models/transaction.bpmn]
start: transaction
steps:
  - complete: book
  - fail: decide
    code: LOST
  - expect: {waiting: [repair]}
