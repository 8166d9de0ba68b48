name: A standard loop runs once before it tests
models: [models/do-while.bpmn]
start: do-while
variables: {ok: true}
steps:
  - expect: {waiting: [try]}
  - complete: try
  - expect: {waiting: [after]}
---
name: A standard loop stops at its maximum
models: [models/do-while.bpmn]
start: do-while
variables: {ok: false}
steps:
  - complete: try
  - complete: try
  - expect: {waiting: [try]}
  - complete: try
  - expect: {waiting: [after], completed: {try: 3}}
---
name: A loop that tests first may not run at all
models: [models/while-do.bpmn]
start: while-do
variables: {rounds: 0}
steps:
  - expect: {waiting: [after], completed: {round: 0}}
---
name: A looping sub-process counts its rounds
models: [models/while-do.bpmn]
start: while-do
variables: {rounds: 2}
steps:
  - complete: step
  - complete: step
  - expect: {waiting: [after], completed: {round: 2}}
---
name: Outputs are collected in the order of the items
models: [models/collecting.bpmn]
start: collecting
variables: {items: [a, b]}
steps:
  - complete: price
    variables: {quote: 5}
  - complete: price
    variables: {quote: 7}
  - expect: {waiting: [], status: completed, variables: {quotes: [5, 7], quote: null}}
---
name: An instance that the completion condition cuts off leaves null
models: [models/collecting.bpmn]
start: collecting
variables: {items: [a, b]}
steps:
  - complete: price
    variables: {quote: 0}
  - expect: {waiting: [], status: completed, variables: {quotes: [0, null]}}
---
name: A collection that is no list is an incident
models: [models/collecting.bpmn]
start: collecting
variables: {items: 3}
steps:
  - expect: {incidents: {price: EXPRESSION_FAILED}}
---
name: Each instance sees the counters
models: [models/counting.bpmn]
start: counting
variables: {n: 2}
steps:
  - expect: {variables: {seen: [[0, 2, 1, 0], [1, 2, 1, 1]]}}
---
name: Too many instances are an incident
models: [models/counting.bpmn]
start: counting
variables: {n: 1000000000}
steps:
  - expect: {incidents: {count: LOOP_TOO_LARGE}}
