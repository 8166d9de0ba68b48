import { Group, Input, NativeSelect, NumberInput, Stack, Switch, TextInput } from "@mantine/core";

import { Section } from "../../ui";
import { fieldsOf, merged } from "./file";
import { type Form, formOf, UNDER } from "./form";
import { Pairs } from "./Pairs";
import { SecretField } from "./Suggesting";

/** The form of an object inside the file, which goes when its last field does. */
export function inner(form: Form, name: string, kept: object = {}) {
  const fields = fieldsOf(form.fields[name]);
  return formOf(fields, (changes) => form.change({ [name]: { ...kept, ...merged(fields, changes) } }));
}

const NO_GRANT = { tokenUrl: "", clientId: "" };

/** A mail server takes a token together with the user's name. */
export function OAuth({ form, keepsUser }: { form: Form; keepsUser?: boolean }) {
  const grant = inner(form, "oauth2", NO_GRANT);
  const on = form.fields.oauth2 !== undefined;
  return (
    <>
      <Switch
        checked={on}
        onChange={() =>
          form.change(
            on
              ? { oauth2: undefined }
              : { oauth2: NO_GRANT, ...(!keepsUser && { username: undefined, authHeader: undefined }) },
          )
        }
        label="Sign in with OAuth 2.0 client credentials"
        description="The secret buys a token, which is renewed as needed and never recorded."
        error={form.error("oauth2")}
      />
      {on && (
        <>
          <TextInput {...grant.text("tokenUrl")} label="Token URL" placeholder="https://login.example.com/token" />
          <Group grow align="flex-start">
            <TextInput {...grant.text("clientId")} label="Client ID" />
            <TextInput {...UNDER} {...grant.text("scope")} label="Scope" description="Separated by spaces" />
            <NativeSelect
              {...grant.text("clientAuth")}
              label="The secret goes"
              data={[
                { value: "", label: "As basic authentication" },
                { value: "body", label: "In the request's body" },
              ]}
            />
          </Group>
          <Pairs
            form={grant}
            field="parameters"
            label="Further token parameters"
            description="Such as audience or resource."
            noun="parameter"
            columns={["Parameter", "Value"]}
          />
        </>
      )}
    </>
  );
}

export function Certificates({ form }: { form: Form }) {
  const tls = inner(form, "tls");
  return (
    <>
      <Group grow align="flex-start">
        <SecretField
          form={tls}
          field="certificateRef"
          label="Client certificate"
          description="A secret with the certificate and its key, in PEM"
        />
        <SecretField form={tls} field="caRef" label="Private CA" description="A secret with its certificate, in PEM" />
      </Group>
      {form.error("tls") && <Input.Error>{form.error("tls")}</Input.Error>}
    </>
  );
}

export function RateLimit({ form }: { form: Form }) {
  const limit = inner(form, "rateLimit");
  return (
    <Section title="Rate limit" note="All workers share it. A call over the limit waits, and uses no retry.">
      <Stack gap="sm">
        <Group grow align="flex-start">
          <NumberInput {...limit.number("perSecond")} label="Calls per second" placeholder="No limit" />
          <NumberInput
            {...limit.number("concurrent")}
            allowDecimal={false}
            label="Calls at once"
            placeholder="No limit"
          />
        </Group>
        {form.error("rateLimit") && <Input.Error>{form.error("rateLimit")}</Input.Error>}
      </Stack>
    </Section>
  );
}
