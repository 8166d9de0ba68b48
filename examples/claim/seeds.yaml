# The cases that `kirto serve --demo` runs on its first start. All of it is fictional.
- definition: claim
  business_key: C-7001
  variables: {policyNumber: H-2002, amount: 380, description: A power surge destroyed the television.}
  then:
    - complete: decide
      variables: {decision: pay, comment: The receipt matches.}
- definition: claim
  business_key: C-7002
  variables: {policyNumber: H-2003, amount: 850, description: My bicycle was taken from the shed last night.}
- definition: claim
  business_key: C-7003
  variables:
    policyNumber: H-2001
    amount: 4200
    description: A pipe burst under the kitchen sink and the floor is ruined.
