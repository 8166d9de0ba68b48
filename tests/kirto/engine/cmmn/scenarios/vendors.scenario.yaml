name: A collection makes one instance for each of its elements
models: [vendors.cmmn]
start: vendors
variables: {people: [ana, bo]}
steps:
  - expect: {waiting: [each, each, busy, needed, ignored]}
  - complete: each
  - complete: each
  - expect: {waiting: [busy, needed, ignored]}
---
name: A limit caps the open instances, and an exit of active ones leaves the item to start again
models: [vendors.cmmn]
start: vendors
variables: {people: []}
steps:
  - occur: more
  - occur: more
  - expect: {waiting: [capped, busy, needed, ignored]}
  - {occur: stop, refused: true}
  - set: {stoppable: true}
  - occur: stop
  - expect: {states: {capped: terminated}}
  - occur: more
  - expect: {states: {capped: active}}
---
name: A signal forces a stage to complete, and a milestone sets its variable
models: [vendors.cmmn]
start: vendors
variables: {people: []}
steps:
  - signal: force
  - expect: {states: {stage: completed, busy: terminated}, variables: {wasReached: true}}
---
name: A stage does not wait for an item that its completion ignores
models: [vendors.cmmn]
start: vendors
variables: {people: []}
steps:
  - complete: needed
  - expect: {states: {lax: completed, ignored: terminated}}
---
name: A variable listener occurs on the change that it names
models: [vendors.cmmn]
start: vendors
variables: {people: []}
steps:
  - set: {price: 1}
  - expect: {completed: {changed: 0}}
  - set: {price: 2}
  - expect: {completed: {changed: 1}}
