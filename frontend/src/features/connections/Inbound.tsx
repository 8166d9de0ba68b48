/** The settings of a webhook and of a mailbox. */
import { Anchor, Code, Group, NativeSelect, NumberInput, Stack, Switch, Text, TextInput, Title } from "@mantine/core";
import { Link } from "react-router";

import { pageUrl } from "../../api/workspace";
import { DateInput, Section } from "../../ui";
import { Certificates, inner, OAuth } from "./Access";
import { type Fields, textOf } from "./file";
import { CODE, type Form, UNDER } from "./form";
import { SecretField } from "./Suggesting";
import { useAddress } from "./useAddress";

export const isInbound = (type: unknown) => type === "webhook" || type === "mailbox";

const PLAIN = { scheme: "hmac-sha256", header: "X-Signature" };
const SCHEMES = [
  { value: "hmac-sha256", label: "HMAC-SHA256 of the body" },
  { value: "standard-webhooks", label: "Standard Webhooks" },
  { value: "stripe", label: "Stripe" },
];

/** The changes for a new type, where that or the old one is inbound. They have few settings in common. */
export function switchedTo(type: string, fields: Fields): Fields {
  const kept = ["name", "description", ...(isInbound(type) ? ["message"] : [])];
  const dropped = Object.keys(fields).filter((name) => !kept.includes(name) && !/^(\$|x-)/.test(name));
  return {
    ...Object.fromEntries(dropped.map((name) => [name, undefined])),
    type,
    ...(type === "webhook" && { verify: PLAIN }),
  };
}

function Signature({ form }: { form: Form }) {
  const verify = inner(form, "verify");
  const scheme = textOf(verify.fields.scheme);
  const plain = scheme === PLAIN.scheme;
  return (
    <Section title="Signature" note="A request that is not signed with the secret is answered with 401.">
      <Stack gap="sm">
        <Group grow align="flex-start">
          <NativeSelect
            {...UNDER}
            label="Scheme"
            description={plain ? "It has no timestamp" : "A request may be five minutes old"}
            error={form.error("verify")}
            value={scheme}
            data={scheme ? SCHEMES : ["", ...SCHEMES]}
            onChange={({ currentTarget: { value } }) =>
              form.change({ verify: value === PLAIN.scheme ? PLAIN : { scheme: value } })
            }
          />
          <SecretField form={form} description="The name of the secret that the sender signs with" />
        </Group>
        {plain && (
          <Group grow align="flex-start">
            <TextInput {...verify.text("header")} label="Signature's header" />
            <NativeSelect
              {...verify.text("encoding")}
              label="It is written in"
              data={[
                { value: "", label: "Hexadecimal" },
                { value: "base64", label: "Base64" },
              ]}
            />
          </Group>
        )}
      </Stack>
    </Section>
  );
}

function Mailbox({ form }: { form: Form }) {
  const { note = "imaps://, or imap:// for STARTTLS" } = useAddress(form.fields.endpoint);
  const secret = form.fields.oauth2 === undefined ? "password's" : "client's";
  return (
    <Section title="Mailbox" note="Kirto only reads the folder. It moves and marks nothing.">
      <Stack gap="sm">
        <TextInput
          {...UNDER}
          {...form.text("endpoint")}
          label="Endpoint"
          description={note}
          placeholder="imaps://mail.example.com"
        />
        <Group grow align="flex-start">
          <TextInput {...form.text("username")} label="User name" placeholder="invoices@example.com" />
          <SecretField form={form} description={`The name of the ${secret} secret`} />
        </Group>
        <OAuth form={form} keepsUser />
        <Certificates form={form} />
        <Group grow align="flex-start">
          <TextInput {...form.text("folder")} label="Folder" placeholder="INBOX" />
          <NumberInput {...form.number("everySeconds")} label="Seconds between looks" placeholder="60" />
          <DateInput
            {...UNDER}
            {...form.text("since")}
            onChange={(since) => form.change({ since })}
            label="Take mail since"
            description="Empty for new mail only"
          />
        </Group>
        <TextInput
          {...UNDER}
          {...form.text("authservId")}
          label="Receiving server's name"
          placeholder="mx.example.com"
          description="The first word of the Authentication-Results that it adds. Only its SPF, DKIM and DMARC verdicts count."
        />
        <NumberInput
          {...UNDER}
          {...form.number("dailyPerSender")}
          label="Mails a day from one sender"
          placeholder="50"
          description="It ends a loop, so it holds only if cases write back. Ten times as many may have attachments."
        />
      </Stack>
    </Section>
  );
}

function Message({ form, mail }: { form: Form; mail: boolean }) {
  const reads = mail
    ? "mail.from, subject, text, attachments, spf, dkim, dmarc and more"
    : "body, and headers such as headers.`x-event-type`";
  const code = { ...CODE, ...UNDER };
  return (
    <Section title="Message" note={`It starts a case or moves one. An expression begins with = and reads ${reads}.`}>
      <Stack gap="sm">
        <Group grow align="flex-start">
          <TextInput {...code} {...form.text("message")} label="Message name" description="As the process names it" />
          <TextInput
            {...code}
            {...form.text("key")}
            label="Key"
            description={`Finds the case, or is its business key${mail ? "" : ". Such as =body.reference"}`}
          />
        </Group>
        <TextInput
          {...code}
          {...form.text("variables")}
          label="Variables"
          placeholder={mail ? "={mail: mail}" : "={body: body}"}
        />
        <TextInput
          {...code}
          {...form.text("when")}
          label="Only when"
          placeholder="Always"
          description={`Such as ${mail ? '=mail.dmarc = "pass"' : '=body.type = "payment"'}`}
        />
        <Group grow align="flex-start">
          <TextInput
            {...code}
            {...form.text("id")}
            label="A repeat has the same"
            description={mail ? "A copy of a mail is always a repeat" : "Such as =body.id"}
          />
          <TextInput {...form.length("ttl")} label="It waits for a case for" placeholder="PT1H" />
        </Group>
      </Stack>
    </Section>
  );
}

function Replies({ form }: { form: Form }) {
  const reply = inner(form, "reply", { message: "" });
  const on = form.fields.reply !== undefined;
  return (
    <Section title="Replies">
      <Stack gap="sm">
        <Switch
          checked={on}
          onChange={() => form.change({ reply: on ? undefined : { message: "reply" } })}
          label="Send a reply to the case whose mail it answers"
          description="Otherwise it is a mail like any other. Automatic replies and bounces are ignored."
          error={form.error("reply")}
        />
        {on && (
          <Group grow align="flex-start">
            <TextInput {...CODE} {...reply.text("message")} label="Reply's message name" />
            <TextInput {...CODE} {...reply.text("variables")} label="Reply's variables" placeholder="={reply: mail}" />
          </Group>
        )}
      </Stack>
    </Section>
  );
}

export function InboundSettings({ form }: { form: Form }) {
  const mail = form.fields.type === "mailbox";
  return (
    <>
      {mail ? <Mailbox form={form} /> : <Signature form={form} />}
      <Message form={form} mail={mail} />
      {mail && <Replies form={form} />}
    </>
  );
}

/** Where to post, and where to see what came. */
export function InboundPanel({ form }: { form: Form }) {
  const name = encodeURIComponent(textOf(form.fields.name));
  return (
    <Stack gap="sm">
      <Title order={2} size="h3">
        Deliveries
      </Title>
      {form.fields.type === "webhook" && (
        <Text size="sm" c="dimmed">
          Once this is published, the sender posts JSON or a form to{" "}
          <Code style={{ overflowWrap: "anywhere" }}>{location.origin + pageUrl(`/hooks/${name}`)}</Code>
        </Text>
      )}
      <Anchor component={Link} size="sm" to={`/incidents/deliveries?connection=${name}`}>
        See what came in, and what became of it
      </Anchor>
    </Stack>
  );
}
