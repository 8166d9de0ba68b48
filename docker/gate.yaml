# Gate's configuration in docker-compose.yml; docs/gate.md has the fields. As it stands, no call leaves.
providers: []
mcp_servers: []
peer_agents: []
