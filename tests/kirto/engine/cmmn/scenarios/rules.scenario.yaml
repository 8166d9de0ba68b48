name: With autoComplete, an item whose required rule is false is not waited for
source: CMMN 1.1, Table 8.12
models: [rules.cmmn]
start: rules
variables: {strict: false, amount: 5}
steps:
  - complete: gate
  - complete: careful
  - expect: {states: {optional: terminated}, status: completed}
---
name: An item whose required rule was true stays required
models: [rules.cmmn]
start: rules
variables: {strict: true, amount: 5}
steps:
  - set: {strict: false}
  - complete: gate
  - complete: careful
  - {complete: plan, refused: true}
  - occur: go
  - complete: optional
  - expect: {status: completed}
---
name: A manual activation rule is asked when the entry criterion fires
models: [rules.cmmn]
start: rules
variables: {strict: true, amount: 5}
steps:
  - {complete: gate, variables: {amount: 500}}
  - expect: {waiting: [], enabled: [careful]}
---
name: With autoComplete, an enabled item that is not required is not waited for
source: CMMN 1.1, Table 8.12
models: [rules.cmmn]
start: rules
variables: {strict: false, amount: 500}
steps:
  - complete: gate
  - expect: {states: {careful: terminated}, status: completed}
---
name: A rule that reads an unset variable is an incident, and nothing starts unasked
models: [rules.cmmn]
start: rules
variables: {strict: false}
steps:
  - complete: gate
  - expect: {waiting: [], incidents: {careful: VARIABLE_UNSET}}
  - set: {amount: 5}
  - retry: careful
  - expect: {waiting: [careful]}
---
name: An item becomes required once its rule holds
models: [rules.cmmn]
start: rules
variables: {amount: 5}
steps:
  - {complete: gate, variables: {strict: true}}
  - complete: careful
  - {complete: plan, refused: true}
  - expect: {states: {optional: available}, status: running}
