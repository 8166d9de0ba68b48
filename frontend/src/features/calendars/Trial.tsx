/** What the draft gives: when a duration ends, and a year's days off. */
import { ActionIcon, Alert, Button, Group, Stack, Table, Text, TextInput, Title } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconChevronLeft, IconChevronRight } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Schemas } from "../../api/client";
import { DateInput, LOCALE } from "../../ui";
import { type Form, textOf } from "../connections";

const weekday = new Intl.DateTimeFormat(LOCALE, { weekday: "short", day: "numeric", month: "short", timeZone: "UTC" });

function onClockOf(zone: string, moment: string): string {
  const known = Intl.supportedValuesOf("timeZone").includes(zone);
  const style = { dateStyle: "full", timeStyle: known ? "short" : "long", timeZone: known ? zone : "UTC" } as const;
  return new Date(moment).toLocaleString(LOCALE, style);
}

export function Trial({ form, content, readOnly }: { form: Form; content: string; readOnly?: boolean }) {
  const [year, setYear] = useState(() => new Date().getFullYear());
  const [day, setDay] = useState(() => new Date().toLocaleDateString("sv"));
  const [time, setTime] = useState("10:00");
  const [duration, setDuration] = useState("P3D");
  const [asked] = useDebouncedValue(JSON.stringify({ content, year, start: day && `${day}T${time}`, duration }), 200);
  const { data, error } = useQuery({
    queryKey: ["calendar-trial", asked],
    queryFn: () => api.post<Schemas["CalendarTrial"]>("/calendars/try", JSON.parse(asked) as object),
    placeholderData: keepPreviousData,
  });
  return (
    <Stack gap="sm">
      <Title order={2} size="h3">
        Try it
      </Title>
      <Group grow align="flex-start" gap="xs">
        <DateInput label="From" value={day} onChange={setDay} />
        <TextInput type="time" label="At" value={time} onChange={(event) => setTime(event.currentTarget.value)} />
      </Group>
      <TextInput
        label="Duration"
        description="P3D is three working days, and PT4H four working hours."
        value={duration}
        onChange={(event) => setDuration(event.currentTarget.value)}
      />
      <Text size="sm" fw={data?.due ? 600 : undefined} role="status">
        {data?.due ? `Due ${onClockOf(textOf(form.fields.zone), data.due)}` : (error?.message ?? data?.problem)}
      </Text>
      {data?.renewed && !readOnly && (
        <Alert color="blue" title={`The file has holidays until the end of ${data.last_year}`}>
          <Text size="sm">Kirto now knows later or other dates.</Text>
          <Button size="xs" mt="xs" variant="default" onClick={() => form.change({ holidays: data.renewed })}>
            Renew the holidays
          </Button>
        </Alert>
      )}
      <Group justify="space-between" mt="sm">
        <Title order={3} size="h4">
          Days off in {year}
        </Title>
        <Group gap={2}>
          <ActionIcon variant="subtle" color="gray" aria-label="The year before" onClick={() => setYear(year - 1)}>
            <IconChevronLeft size={16} aria-hidden />
          </ActionIcon>
          <ActionIcon variant="subtle" color="gray" aria-label="The year after" onClick={() => setYear(year + 1)}>
            <IconChevronRight size={16} aria-hidden />
          </ActionIcon>
        </Group>
      </Group>
      {data?.days_off?.length ? (
        <Table fz="sm" verticalSpacing={2} horizontalSpacing={4} aria-label={`Days off in ${year}`}>
          <Table.Tbody>
            {data.days_off.map(({ date, name }) => (
              <Table.Tr key={date}>
                <Table.Td style={{ whiteSpace: "nowrap" }}>{weekday.format(new Date(date))}</Table.Td>
                <Table.Td>{name ?? "Closed"}</Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      ) : (
        data && (
          <Text size="sm" c="dimmed">
            {data.days_off ? "There is no public holiday or closed day." : "This year's holidays are not known."}
          </Text>
        )
      )}
    </Stack>
  );
}
