import { Alert, Button, Group, NativeSelect, SimpleGrid, Stack, Text } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { DateInput, Loaded, LOCALE } from "../../ui";
import { SavingForm } from "./parts";

type Standing = Schemas["AbsenceStanding"];

/** A date field's text for the local day of a moment. */
const dayOf = (moment: Date) =>
  new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
const inWords = (moment: Date) => moment.toLocaleDateString(LOCALE, { dateStyle: "long" });

function midnight(day: string, daysLater = 0): string {
  const moment = new Date(`${day}T00:00`);
  moment.setDate(moment.getDate() + daysLater);
  return moment.toISOString();
}

/** Whole days in the browser's time zone, in this workspace. */
export function Absence({ username }: { username: string }) {
  const path = `/users/${encodeURIComponent(username)}/absence`;
  const standing = useGet<Standing>("people", path);
  const ending = useAction(() => api.delete(path), { refresh: ["people", "tasks"] });
  return (
    <Loaded query={standing} rows={2}>
      {({ absence, stands_in_for, colleagues }) => (
        <Stack gap="sm">
          {stands_in_for.length > 0 && <Alert role="status">Standing in for {stands_in_for.join(", ")}.</Alert>}
          {absence ? (
            <Group justify="space-between">
              <Text size="sm" role="status">
                {absence.deputy} stands in from {inWords(new Date(absence.starts))} to{" "}
                {inWords(new Date(Date.parse(absence.ends) - 1))}.
              </Text>
              <Button variant="default" size="xs" loading={ending.isPending} onClick={() => ending.mutate()}>
                End the absence
              </Button>
            </Group>
          ) : (
            <NewAbsence path={path} colleagues={colleagues} />
          )}
        </Stack>
      )}
    </Loaded>
  );
}

function NewAbsence({ path, colleagues }: { path: string; colleagues: Standing["colleagues"] }) {
  const form = useForm({ initialValues: { deputy: "", first: dayOf(new Date()), last: "" } });
  const { deputy, first, last } = form.values;
  const saving = useAction(() => api.put(path, { deputy, starts: midnight(first), ends: midnight(last, 1) }), {
    refresh: ["people", "tasks"],
    quiet: true,
  });
  const people = colleagues.map(({ username, name }) => ({
    value: username,
    label: name ? `${name} (${username})` : username,
  }));
  return (
    <SavingForm saving={saving} action="Name the deputy">
      <SimpleGrid cols={{ base: 1, xs: 3 }} verticalSpacing="sm">
        <NativeSelect
          label="Deputy"
          required
          data={[{ value: "", label: "" }, ...people]}
          {...form.getInputProps("deputy")}
        />
        <DateInput label="First day" required {...form.getInputProps("first")} />
        <DateInput label="Last day" required min={first} {...form.getInputProps("last")} />
      </SimpleGrid>
    </SavingForm>
  );
}
