import { Checkbox, NativeSelect, SimpleGrid, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { modals } from "@mantine/modals";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { ShownOnce } from "../../ui";
import { faults, SavingForm } from "./parts";

export type Subscribed = Schemas["Subscription"];
type WithSecret = Subscribed & { secret?: string };

const SHOWN_ONCE = "The receiver checks each event's signature with this secret. Copy it now. It is not shown again.";

export function SubscriptionForm({ existing }: { existing?: Subscribed }) {
  const types = useGet<Page<Schemas["EventType"]>>("event-types", "/events/types").data?.results ?? [];
  const { url = "", description = "", events = ["*"] } = existing ?? {};
  const form = useForm({ initialValues: { url, description, events } });
  const saving = useAction(
    () =>
      existing
        ? api.patch<WithSecret>(`/subscriptions/${existing.id}`, form.values)
        : api.post<WithSecret>("/subscriptions", form.values),
    { refresh: ["subscriptions"], quiet: true, onSuccess: ({ secret }) => secret ?? modals.closeAll() },
  );
  if (saving.data?.secret) return <ShownOnce value={saving.data.secret}>{SHOWN_ONCE}</ShownOnce>;
  const all = form.values.events.includes("*");
  // A program may have subscribed to a pattern.
  const patterns = events.filter((each) => each.endsWith(".*")).map((type) => ({ type, description: "" }));
  return (
    <SavingForm saving={saving} action={existing ? "Save" : "Subscribe"} fields={["url", "events"]}>
      <TextInput
        label="Address"
        placeholder="https://erp.example.com/kirto"
        required
        data-autofocus
        {...form.getInputProps("url")}
        error={faults(saving).url}
      />
      <TextInput label="Description" maxLength={200} {...form.getInputProps("description")} />
      <Checkbox
        label="All events"
        description="Types that later versions add are included."
        checked={all}
        onChange={() => form.setFieldValue("events", all ? [] : ["*"])}
      />
      {!all && (
        <Checkbox.Group
          label="Events"
          {...form.getInputProps("events")}
          error={faults(saving).events && "Choose at least one."}
        >
          <SimpleGrid cols={{ base: 1, xs: 2 }} verticalSpacing={8} my={6}>
            {[...patterns, ...types].map(({ type, description }) => (
              <Checkbox key={type} value={type} label={type} description={description} />
            ))}
          </SimpleGrid>
        </Checkbox.Group>
      )}
    </SavingForm>
  );
}

const OVERLAPS = [
  { value: "24", label: "For a day" },
  { value: "168", label: "For a week" },
  { value: "0", label: "No longer, because it has leaked" },
];

export function RotationForm({ id }: { id: string }) {
  const form = useForm({ initialValues: { hours: "24" } });
  const saving = useAction(
    () => api.post<{ secret: string }>(`/subscriptions/${id}/rotate`, { overlap_hours: Number(form.values.hours) }),
    { refresh: ["subscriptions"], quiet: true },
  );
  if (saving.data) return <ShownOnce value={saving.data.secret}>{SHOWN_ONCE}</ShownOnce>;
  return (
    <SavingForm saving={saving} action="Make a new secret">
      <NativeSelect
        label="The present secret signs as well"
        description="That gives you time to change it at the receiver."
        data={OVERLAPS}
        {...form.getInputProps("hours")}
      />
    </SavingForm>
  );
}
