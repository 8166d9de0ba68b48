limits: {request_bytes: 200000, reply_bytes: 400000}

identity_providers:
  - {name: staff, issuer: "${ISSUER}", audience: gate, profile: people}

credentials:
  - {name: openai, type: bearer, secret_ref: openai-key}
  - {name: anthropic, type: header, header: x-api-key, secret_ref: anthropic-key}
  - {name: unset, type: bearer, secret_ref: nobody-stored-this}
  - {name: personal, type: token_exchange, client_id: gate, secret_ref: gate-client, audience: orders}

providers:
  - {name: openai, api: openai, base_url: "${UPSTREAM}/v1", credential: openai, models: ["gpt-*", embedder]}
  - {name: anthropic, api: anthropic, base_url: "${UPSTREAM}", credential: anthropic, models: [claude-x]}
  - {name: down, api: openai, base_url: "${NOWHERE}/v1", models: [down]}
  - {name: slow, api: openai, base_url: "${UPSTREAM}/v1", models: [slow], timeout: 0.3}
  - {name: keyless, api: openai, base_url: "${UPSTREAM}/v1", models: [keyless], credential: unset}
  - {name: absent, api: openai, base_url: "${NOWHERE}/v1", models: [absent], fallback: spare}
  - {name: shaky, api: openai, base_url: "${UPSTREAM}/v1", models: [shaky], fallback: spare}
  - {name: spare, api: openai, base_url: "${UPSTREAM}/spare", models: []}

mcp_servers:
  - {name: orders, url: "${UPSTREAM}/mcp", credential: openai, description: Orders, version: 2.1.0}
  - {name: personal, url: "${UPSTREAM}/mcp", credential: personal}
  - {name: till, url: "${UPSTREAM}/till", permit: required, read_only_tools: [balance]}

peer_agents:
  - {name: fraud, url: "${UPSTREAM}/peer"}
  - {name: pushy, url: "${UPSTREAM}/peer", push_notifications: true}
  - {name: scripted, url: "${UPSTREAM}/spare/peer", credential: openai}
  - {name: cashier, url: "${UPSTREAM}/cashier", permit: required}

http_services:
  - {name: bank, url: "${UPSTREAM}/bank/v2", credential: openai, permit: required}
  - {name: shop, url: "${UPSTREAM}/shop/", credential: openai, timeout: 1, headers: [X-Tenant], lists: [tag],
     media_types: [text/csv, application/pdf, multipart/form-data]}
  - {name: closed, url: "${NOWHERE}"}

access_rules:
  - name: refunds-agent-reads-orders-only
    at: [mcp]
    condition: >-
      key.name == "refunds" && server == "orders" && !name.startsWith("get")
    action: deny
    message: "the refunds agent may read orders, not change them"
  - {name: no-previews, at: [model], condition: 'model.endsWith("-preview")', action: deny,
     message: "preview models are not approved", controls: [AI-7]}
  - {name: suspended, condition: 'agent.name == "suspended"', action: deny}

prices:
  - {model: gpt-x, input: 2, output: 10}

profiles:
  - name: people
  - name: needs-person
    access_rules: [{name: a-person, condition: '"support" in user.groups', action: allow, controls: [AI-1]}]
    default_action: deny
  - name: narrow
    access_rules:
      - {name: no-spare, at: [model], condition: 'provider == "spare"', action: deny}
      - {name: small-refunds, at: [mcp], condition: 'name == "refund" && args.amount > 100', action: deny}
      - {name: no-messages, at: [a2a], condition: 'method == "SendMessage"', action: deny}
  - name: guarded
    guardrails:
      - {name: contact-details, detect: [email, phone, card], action: rewrite, at: [model, mcp, a2a]}
      - {name: secrets, detect: [credential], action: block, controls: [SEC-4]}
      - {name: projects, words: [Bluebird], action: flag}
  - {name: guarded-http, guardrails: [{name: mail, detect: [email], action: rewrite, at: [http]}]}
  - {name: lenient, guardrails: [{name: mail, detect: [email], action: rewrite, at: [http], unreadable_files: flag}]}
  - name: payments
    access_rules:
      - {name: two-hundred, at: [http], action: deny, message: "needs an approval of this amount",
         condition: 'method != "GET" && body.amount > 200
           && !(size(permit.approvers) > 0 && permit.approved.amount == body.amount)'}
      - {name: signed, at: [http], action: deny,
         condition: 'method != "GET" && body.amount > 10000 && size(permit.signers) == 0'}
      - {name: no-admin, at: [http], action: deny, condition: 'path.startsWith("/admin") || "force" in query'}
  - name: fifteen-hundred
    budgets:
      - {amount: 1500, of: body.amount, at: [http], when: "size(permit.approvers) == 0", per: month}
      - {amount: 1500, of: args.amount, per: month}
  - {name: payees, budgets: [{amount: 0.3, of: body.items.amount, by: body.payee, text: true, per: month}]}
  - {name: ten, budgets: [{calls: 10, per: month}]}
  - {name: two, budgets: [{calls: 2, per: month}]}
  - {name: team, budgets: [{calls: 1, per: month, scope: profile}]}
  - {name: per-person, budgets: [{calls: 1, per: month, scope: user}]}
  - {name: tokens, budgets: [{tokens: 1000, per: month}]}
  - {name: money, budgets: [{money: 0.05, per: month}]}
