import { Group, Input, NativeSelect, NumberInput, Stack, Switch, TextInput } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { Section } from "../../ui";
import type { EditorProps } from "../editing";
import { Certificates, OAuth, RateLimit } from "./Access";
import { type Fields, textOf } from "./file";
import { FileEditor } from "./FileEditor";
import { type Form, UNDER } from "./form";
import { InboundPanel, InboundSettings, isInbound, switchedTo } from "./Inbound";
import { Lookup } from "./Lookup";
import { McpTools } from "./McpTools";
import { NamedTools } from "./NamedTools";
import { OpenApiTools } from "./OpenApiTools";
import { Paging } from "./Paging";
import { Pairs } from "./Pairs";
import { SecretField } from "./Suggesting";
import { TestPanel } from "./TestPanel";
import { useAddress } from "./useAddress";
import { useTest } from "./useTest";

const TYPES: Record<string, { label: string; endpoint?: string }> = {
  http: { label: "HTTP API", endpoint: "https://api.example.com/v1" },
  openapi: { label: "OpenAPI", endpoint: "https://api.example.com/v1" },
  mcp: { label: "MCP server", endpoint: "https://tools.example.com/mcp" },
  a2a: { label: "Peer agent (A2A)", endpoint: "https://agent.example.com" },
  email: { label: "Email (SMTP)", endpoint: "smtps://mail.example.com" },
  script: { label: "Python scripts" },
  jq: { label: "jq programs" },
  webhook: { label: "Incoming webhook" },
  mailbox: { label: "Incoming mail (IMAP)" },
};

const PAGED = ["http", "openapi"];

function Server({ form, type }: { form: Form; type: string }) {
  const mail = type === "email";
  const oauth = form.fields.oauth2 !== undefined;
  const { note = "Write ${env.NAME} for what differs between test and production" } = useAddress(form.fields.endpoint);
  return (
    <Section title="Server" note="Calls reach this endpoint and nothing outside it.">
      <Stack gap="sm">
        <TextInput
          {...form.text("endpoint")}
          {...UNDER}
          label="Endpoint"
          description={note}
          placeholder={TYPES[type]?.endpoint}
        />
        <Group grow align="flex-start">
          <SecretField
            form={form}
            description={
              mail
                ? "The name of the password's secret"
                : oauth
                  ? "The name of the client's secret"
                  : "Its name; sent as a bearer token"
            }
          />
          <TextInput
            {...UNDER}
            {...form.text("username")}
            disabled={oauth && !form.fields.username}
            label="User name"
            description={mail ? "If not the sender's address" : "For basic authentication instead"}
          />
          {mail ? (
            <TextInput {...form.text("from")} label="Sender" placeholder="shop@example.com" />
          ) : (
            <TextInput
              {...UNDER}
              {...form.text("authHeader")}
              disabled={oauth && !form.fields.authHeader}
              label="Secret's header"
              description="Such as X-Api-Key, instead"
            />
          )}
        </Group>
        {!mail && <OAuth form={form} />}
        {!mail && <Certificates form={form} />}
        {!mail && (
          <Pairs
            form={form}
            field="headers"
            label="Fixed headers"
            description="Sent with every request. Keep credentials in a secret."
            noun="header"
            columns={["Header", "Value"]}
          />
        )}
        {(!mail || form.fields.permits === true) && (
          <Switch
            {...form.flag("permits")}
            label="Send a permit with each write"
            description="For an endpoint that is Gate's /http/NAME, /mcp/NAME or /a2a/NAME. A permit names the call and its approvals."
          />
        )}
      </Stack>
    </Section>
  );
}

function Calls({ form, type, served }: { form: Form; type: string; served: Fields[] }) {
  const local = type === "script" || type === "jq";
  return (
    <>
      {!local && <Server form={form} type={type} />}
      <Section title="Tools" note="An agent's allowlist covers only the tools listed here.">
        {type === "mcp" ? (
          <McpTools form={form} served={served} />
        ) : type === "openapi" ? (
          <OpenApiTools form={form} />
        ) : (
          <NamedTools form={form} />
        )}
        {form.error("tools") && <Input.Error mt="xs">{form.error("tools")}</Input.Error>}
      </Section>
      {!local && <RateLimit form={form} />}
      {PAGED.includes(type) && <Paging form={form} />}
      <Section title="Failures">
        <Stack gap="sm">
          <NumberInput
            w={220}
            {...form.number("timeoutSeconds")}
            label="Time limit in seconds"
            placeholder="The connector's default"
          />
          {!local && (
            <Switch
              {...form.flag("idempotent")}
              label="The server takes each Idempotency-Key only once"
              description="A write with an unknown outcome is then repeated. Otherwise it waits for an operator."
            />
          )}
          {!local && form.fields.idempotent === true && (
            <TextInput
              w={320}
              {...UNDER}
              {...form.length("idempotentFor")}
              label="It remembers a key for"
              placeholder="PT24H"
              description="After that, a write in doubt waits for an operator."
            />
          )}
          <Pairs
            form={form}
            field="errors"
            label="Business errors"
            description="Failures that a boundary event can catch: a status such as 404 or 4xx, or words of a tool's error."
            noun="error"
            columns={["Status or words", "Error code"]}
          />
        </Stack>
      </Section>
      {!local && type !== "email" && type !== "a2a" && <Lookup form={form} type={type} />}
    </>
  );
}

function Settings({ form, served }: { form: Form; served: Fields[] }) {
  const type = textOf(form.fields.type);
  const catalogue = useGet<{ results: Schemas["Connector"][] }>("connectors", "/connectors");
  const types = new Set([
    ...Object.keys(TYPES),
    ...(catalogue.data?.results ?? []).flatMap((connector) => connector.connection_type ?? []),
    type,
  ]);
  const chooseType = (next: string) =>
    form.change(
      isInbound(type) || isInbound(next)
        ? switchedTo(next, form.fields)
        : {
            type: next,
            ...(TYPES[next] &&
              !TYPES[next].endpoint && { endpoint: undefined, secretRef: undefined, rateLimit: undefined }),
            ...(["email", "script", "jq"].includes(next) && { oauth2: undefined, tls: undefined }),
            ...(!PAGED.includes(next) && { paging: undefined }),
          },
    );
  return (
    <>
      <Section title="Connection">
        <Stack gap="sm">
          <Group grow align="flex-start">
            <TextInput
              {...UNDER}
              {...form.text("name")}
              label="Name"
              description={
                isInbound(type) ? "Its deliveries and cases show this" : "Tasks and agents refer to it by this"
              }
            />
            <NativeSelect
              {...form.text("type")}
              onChange={(event) => chooseType(event.currentTarget.value)}
              label="Type"
              data={[...types].map((value) => ({ value, label: TYPES[value]?.label ?? value }))}
            />
          </Group>
          <TextInput {...form.text("description")} label="Description" />
        </Stack>
      </Section>
      {isInbound(type) ? <InboundSettings form={form} /> : <Calls form={form} type={type} served={served} />}
    </>
  );
}

export default function ConnectionEditor(props: EditorProps) {
  const test = useTest();
  return (
    <FileEditor
      {...props}
      settings={(form) => <Settings form={form} served={test.findingFor(form.fields)?.tools ?? []} />}
      trial={(form, content) => (
        <Stack gap="xl">
          {form.fields.type !== "webhook" && (
            <TestPanel form={form} content={content} readOnly={props.readOnly} test={test} />
          )}
          {isInbound(form.fields.type) && <InboundPanel form={form} />}
        </Stack>
      )}
    />
  );
}
