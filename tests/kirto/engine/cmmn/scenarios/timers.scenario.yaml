name: A timer with a start trigger counts from that event
models: [timers.cmmn]
start: timers
variables: {delay: P9D}
steps:
  - advance: PT5H
  - complete: task
  - advance: PT59M
  - expect: {states: {afterTask: available}}
  - advance: PT1M
  - expect: {states: {afterTask: completed}}
---
name: A cycle occurs as often as it says, and a timer may be computed
models: [timers.cmmn]
start: timers
variables: {delay: PT3H}
steps:
  - advance: PT150M
  - expect: {completed: {twice: 2, computed: 0}}
  - advance: P1D
  - expect: {completed: {twice: 2, computed: 1}, states: {twice: completed}}
