import {
  Alert,
  Autocomplete,
  Button,
  Checkbox,
  Code,
  Group,
  SegmentedControl,
  Select,
  SimpleGrid,
  Stack,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconShieldCheck, IconShieldX } from "@tabler/icons-react";

import { api, type Schemas } from "../../api/client";
import { useAction, useList } from "../../api/queries";
import { Section } from "../../ui";
import { Findings } from "./badges";
import { HOPS, sentence } from "./calls";

const A2A_METHODS = ["SendMessage", "SendStreamingMessage", "GetTask", "ListTasks", "CancelTask", "SubscribeToTask"];
const HTTP_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const MCP_METHODS = ["tools/call", "resources/read", "prompts/get", "tools/list"];

function listed(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

export function TryBox({ policy }: { policy: Schemas["GatePolicy"] }) {
  const keys = useList<Schemas["GateKey"]>("gate-keys", "/gate/keys", { limit: 500 }).rows.filter(
    (key) => key.state === "active" || key.state === "refused",
  );
  const names = (hop: string) =>
    policy.upstreams.filter((upstream) => upstream.hop === hop).map((upstream) => upstream.name);
  const hops = Object.entries(HOPS).flatMap(([value, label]) => (names(value).length > 0 ? [{ value, label }] : []));

  const trial = useAction((sample: object) => api.post<Schemas["GateTrial"]>("/gate/try", sample), { quiet: true });
  const form = useForm({
    initialValues: {
      hop: hops[0]?.value ?? "model",
      key: null as string | null,
      user: "",
      groups: "",
      model: "",
      server: names("mcp")[0] ?? "",
      peer: names("a2a")[0] ?? "",
      mcpMethod: "tools/call",
      a2aMethod: "SendMessage",
      name: "",
      args: "",
      text: "",
      service: names("http")[0] ?? "",
      httpMethod: "POST",
      path: "",
      body: "",
      permit: false,
      approvers: "",
      signers: "",
      approved: "",
    },
    // An answer about another sample would mislead.
    onValuesChange: () => trial.reset(),
  });
  const { hop } = form.values;
  const permitted = hop !== "model" && form.values.permit;
  const submit = form.onSubmit(({ key, user, groups, name, args, text, ...values }) =>
    trial.mutate({
      hop,
      key: key ?? "",
      user,
      email: user.includes("@") ? user : "",
      groups: listed(groups),
      ...{
        model: { target: values.model, text },
        mcp: { target: values.server, method: values.mcpMethod, name, args },
        a2a: { target: values.peer, method: values.a2aMethod, text },
        http: { target: values.service, method: values.httpMethod, path: values.path, args: values.body },
      }[hop],
      ...(permitted && {
        permit: true,
        approvers: listed(values.approvers),
        signers: listed(values.signers),
        approved: values.approved,
      }),
    }),
  );

  return (
    <Section
      title="Try a call"
      note="Put to the rules, budgets and guardrails in force. Nothing is sent, recorded or spent."
    >
      <form onSubmit={submit}>
        <Stack gap="sm" mt={4}>
          {hops.length > 1 && <SegmentedControl aria-label="Kind of call" data={hops} {...form.getInputProps("hop")} />}
          <SimpleGrid cols={3} spacing="xs">
            <Select
              label="Key"
              placeholder="None"
              data={keys.map((key) => key.name)}
              clearable
              {...form.getInputProps("key")}
            />
            <TextInput label="Person" placeholder="Nobody" {...form.getInputProps("user")} />
            <TextInput label="Groups" placeholder="a, b" {...form.getInputProps("groups")} />
          </SimpleGrid>
          {hop === "model" && (
            <TextInput label="Model name" placeholder="gpt-4.1" required {...form.getInputProps("model")} />
          )}
          {hop === "mcp" && (
            <>
              <SimpleGrid cols={3} spacing="xs">
                <Select label="Server" data={names("mcp")} allowDeselect={false} {...form.getInputProps("server")} />
                <Autocomplete
                  label="Method"
                  data={MCP_METHODS}
                  filter={({ options }) => options}
                  {...form.getInputProps("mcpMethod")}
                />
                <TextInput label="Tool name" placeholder="getOrder" {...form.getInputProps("name")} />
              </SimpleGrid>
              <Textarea
                label="Arguments"
                placeholder={'{"orderId": "A-1001"}'}
                autosize
                minRows={3}
                {...form.getInputProps("args")}
              />
            </>
          )}
          {hop === "a2a" && (
            <SimpleGrid cols={2} spacing="xs">
              <Select label="Peer" data={names("a2a")} allowDeselect={false} {...form.getInputProps("peer")} />
              <Select label="Method" data={A2A_METHODS} allowDeselect={false} {...form.getInputProps("a2aMethod")} />
            </SimpleGrid>
          )}
          {hop === "http" && (
            <>
              <SimpleGrid cols={3} spacing="xs">
                <Select label="Service" data={names("http")} allowDeselect={false} {...form.getInputProps("service")} />
                <Select
                  label="Method"
                  data={HTTP_METHODS}
                  allowDeselect={false}
                  {...form.getInputProps("httpMethod")}
                />
                <TextInput label="Path" placeholder="/payments" {...form.getInputProps("path")} />
              </SimpleGrid>
              <Textarea
                label="Body"
                placeholder={'{"amount": 250}'}
                autosize
                minRows={3}
                {...form.getInputProps("body")}
              />
            </>
          )}
          {(hop === "model" || hop === "a2a") && (
            <Textarea
              label="Message"
              placeholder="Write to ada@example.com"
              autosize
              minRows={3}
              {...form.getInputProps("text")}
            />
          )}
          {hop !== "model" && (
            <Checkbox
              label="It comes with a permit from Flow"
              {...form.getInputProps("permit", { type: "checkbox" })}
            />
          )}
          {permitted && (
            <>
              <SimpleGrid cols={2} spacing="xs">
                <TextInput label="Approvers" placeholder="Nobody" {...form.getInputProps("approvers")} />
                <TextInput label="Passkey signers" placeholder="Nobody" {...form.getInputProps("signers")} />
              </SimpleGrid>
              <Textarea
                label="Approved values"
                placeholder={'{"amount": 250}'}
                autosize
                {...form.getInputProps("approved")}
              />
            </>
          )}
          <Group justify="flex-end">
            <Button type="submit" loading={trial.isPending}>
              Try it
            </Button>
          </Group>
          {trial.error && <Alert color="yellow">{trial.error.message}</Alert>}
          {trial.data && <Result trial={trial.data} />}
        </Stack>
      </form>
    </Section>
  );
}

function Result({ trial }: { trial: Schemas["GateTrial"] }) {
  const Shield = trial.allowed ? IconShieldCheck : IconShieldX;
  return (
    <Alert
      color={trial.allowed ? "green" : "red"}
      icon={<Shield size={18} />}
      title={trial.allowed ? "Gate would let it leave" : "Gate would refuse it"}
    >
      <Stack gap={6}>
        {trial.message && <Text size="sm">{sentence(trial.message)}</Text>}
        {trial.rulings.map(({ profile, file, allowed, rule, error, shadows }) => (
          <Text key={`${file}/${profile}`} size="xs">
            {profile ? `Profile ${profile}` : "Every caller"}
            {file && ` in ${file}`}: {allowed ? "allowed" : "denied"} {rule ? `by ${rule}` : "as no rule matched"}
            {error && ` (${error})`}
            {shadows.map((each) => `. In shadow, ${each.rule} would ${each.allowed ? "allow" : "deny"} it`)}
          </Text>
        ))}
        {trial.unchecked.length > 0 && <Text size="xs">Not checked: {trial.unchecked.join("; ")}.</Text>}
        {trial.findings.length > 0 && <Findings findings={trial.findings} />}
        {trial.sent && trial.findings.some((finding) => finding.action === "rewrite") && (
          <Code block style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
            {trial.sent}
          </Code>
        )}
      </Stack>
    </Alert>
  );
}
