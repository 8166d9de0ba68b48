def test_the_schema_is_json_unless_yaml_is_asked_for(client):
    assert "/api/v1/cases" in client.get("/api/schema").json()["paths"]
    assert client.get("/api/schema", headers={"Accept": "application/yaml"}).content.startswith(b"openapi:")
