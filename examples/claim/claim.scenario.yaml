name: A claim is investigated and then decided
models: [claim.cmmn, claim-investigator.agent.json, insurer.connection.json, claim-report.form, claim-question.form, claim-decision.form]
start: claim
variables: {policyNumber: H-2001, amount: 4200, description: A pipe burst.}
steps:
  - plan: bookInspection
    refused: true
  - plan: lookUpPolicy
  - complete: lookUpPolicy
    variables: {policy: {active: true}}
  - plan: bookInspection
  - expect: {waiting: [investigate], enabled: [bookInspection]}
  - complete: investigate
    variables: {recommendation: pay}
  - expect: {waiting: [decide], enabled: [], completed: {investigated: 1}}
  - complete: decide
  - expect: {status: completed}
---
name: Each photo is reviewed, a slow claim is explained, and a withdrawal ends it all
models: [claim.cmmn, claim-investigator.agent.json, insurer.connection.json, claim-report.form, claim-question.form, claim-decision.form]
start: claim
variables: {policyNumber: H-2001, amount: 4200, description: A pipe burst.}
steps:
  - set: {photos: [floor.jpg, pipe.jpg]}
  - advance: P5D
  - expect: {waiting: [investigate, reviewPhoto, reviewPhoto, explainDelay]}
  - occur: Claim withdrawn
  - expect: {waiting: [], status: terminated}
