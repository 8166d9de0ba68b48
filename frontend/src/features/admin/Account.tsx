import { PasswordInput } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { useSession, useUser } from "../../api/session";
import { Page, Section, Variables } from "../../ui";
import { Absence } from "./Absence";
import { Formats } from "./Formats";
import { Notices } from "./Notices";
import { OwnPasskeys } from "../passkeys";
import { faults, SavingForm } from "./parts";
import { Tokens } from "./Tokens";

export default function Account() {
  const user = useUser();
  const facts = {
    "User name": user.username,
    Email: user.email || null,
    Roles: user.roles.join(", "),
    Groups: user.groups.join(", ") || null,
  };
  return (
    <Page
      title={user.name || user.username}
      description={user.sso && "You sign in through your identity provider."}
      width={820}
    >
      <Section>
        <Variables values={facts} />
      </Section>
      <Notices />
      <Formats />
      {!user.sso && <Password />}
      <OwnPasskeys />
      {user.may("WORK_ON_TASKS") && (
        <Section title="Absence" note="While you are away, your deputy can do your tasks in this workspace.">
          <Absence username={user.username} />
        </Section>
      )}
      <Tokens />
    </Page>
  );
}

function Password() {
  const { has_password } = useUser();
  const byLink = useSession().data?.by_link;
  const form = useForm({ initialValues: { current: "", password: "" } });
  const saving = useAction(() => api.put("/session/password", form.values), {
    refresh: ["people"],
    quiet: true,
    done: "Your password is set.",
    onSuccess: form.reset,
  });
  const input = (field: string) => ({
    ...form.getInputProps(field),
    error: faults(saving)[field],
    required: true,
    withAsterisk: false,
  });
  return (
    <Section
      title="Password"
      note={
        has_password
          ? "Changing it signs you out everywhere else."
          : "You have none yet. Set one to sign in without a link."
      }
    >
      <SavingForm saving={saving} action="Set the password" fields={["current", "password"]}>
        {has_password && !byLink && (
          <PasswordInput label="Current password" autoComplete="current-password" {...input("current")} />
        )}
        <PasswordInput
          label="New password"
          description="At least 10 characters."
          autoComplete="new-password"
          {...input("password")}
        />
      </SavingForm>
    </Section>
  );
}
