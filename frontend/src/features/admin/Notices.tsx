import { Alert, Button, NativeSelect, SimpleGrid, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { Loaded, Section } from "../../ui";
import { faults, SavingForm } from "./parts";

type Settings = Schemas["NoticeSettings"];

const CHATS: Record<string, { label: string; how: string }> = {
  slack: { label: "Slack", how: "In Slack, add an incoming webhook for a channel or for your own messages." },
  teams: { label: "Teams", how: "In Teams, add a workflow that posts when a webhook request is received." },
};
const PACES = [
  { value: "singly", label: "As they happen" },
  { value: "digest", label: "In a daily digest" },
  { value: "never", label: "Never" },
];
const HOURS = Array.from({ length: 24 }, (_, hour) => ({
  value: String(hour),
  label: `${String(hour).padStart(2, "0")}:00`,
}));

export function Notices() {
  const settings = useGet<Settings>("notices", "/notices/settings");
  const test = useAction(() => api.post("/notices/test"), {
    refresh: ["notices"],
    done: "A test notice was sent to the destination that you last saved.",
  });
  return (
    <Section
      title="Notices"
      note="Where and when you hear of this workspace's work."
      actions={
        <Button variant="default" size="xs" loading={test.isPending} onClick={() => test.mutate()}>
          Send me a test
        </Button>
      }
    >
      <Loaded query={settings} rows={3}>
        {(saved) => <Choices saved={saved} />}
      </Loaded>
    </Section>
  );
}

function Choices({ saved }: { saved: Settings }) {
  const user = useUser();
  const { failure, mail_obstacle, digest_hour, time_zone, ...chosen } = saved;
  const usesDigest = (values: object) => Object.values(values).includes("digest");
  const here = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const form = useForm({
    initialValues: { ...chosen, address: "", hour: String(digest_hour), zone: usesDigest(chosen) ? time_zone : here },
  });
  const { address, hour, zone, ...choices } = form.values;
  const chat = CHATS[choices.channel];
  const saving = useAction(
    () =>
      api.patch("/notices/settings", {
        ...choices,
        ...(chat && address.trim() && { address }),
        ...(usesDigest(choices) && { digest_hour: Number(hour), time_zone: zone }),
      }),
    {
      refresh: ["notices"],
      quiet: true,
      done: "Your choices are saved.",
      onSuccess: () => form.setFieldValue("address", ""),
    },
  );
  const topics = {
    tasks: user.may("WORK_ON_TASKS") && "New tasks and reminders",
    overdue: user.may("WORK_ON_TASKS") && "Overdue tasks",
    incidents: user.may("OPERATE_CASES") && "Incidents",
    other: "Everything else",
  };
  return (
    <SavingForm saving={saving} action="Save my choices" fields={["address"]}>
      {failure && <Alert color="red">The last notice was not sent. {failure}</Alert>}
      <NativeSelect
        label="Send them to"
        maw={460}
        data={[
          { value: "mail", label: user.email ? `Mail (${user.email})` : "Mail" },
          ...Object.entries(CHATS).map(([value, { label }]) => ({ value, label })),
        ]}
        {...form.getInputProps("channel")}
      />
      {!chat && mail_obstacle && (
        <Alert color="yellow" role="status">
          Mail cannot reach you. {mail_obstacle}
        </Alert>
      )}
      {chat && (
        <TextInput
          label="Webhook address"
          description={`${chat.how} Everyone who reads there will see your notices.`}
          placeholder={choices.channel === saved.channel ? "An address is saved. Paste another to replace it." : ""}
          required={choices.channel !== saved.channel}
          autoComplete="off"
          {...form.getInputProps("address")}
          error={faults(saving).address}
        />
      )}
      <SimpleGrid cols={{ base: 1, xs: 2 }} verticalSpacing="sm">
        {Object.entries(topics).map(
          ([topic, label]) =>
            label && <NativeSelect key={topic} label={label} data={PACES} {...form.getInputProps(topic)} />,
        )}
      </SimpleGrid>
      {usesDigest(choices) && (
        <SimpleGrid cols={{ base: 1, xs: 2 }} verticalSpacing="sm">
          <NativeSelect label="Send the digest at" data={HOURS} {...form.getInputProps("hour")} />
          <NativeSelect
            label="Time zone"
            data={[...new Set([zone, "UTC", ...Intl.supportedValuesOf("timeZone")])].toSorted()}
            {...form.getInputProps("zone")}
          />
        </SimpleGrid>
      )}
    </SavingForm>
  );
}
