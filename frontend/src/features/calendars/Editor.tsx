import { Chip, Group, Input, Select, Stack, TextInput } from "@mantine/core";

import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { Section } from "../../ui";
import { FileEditor, type Form, namesOf, textOf, UNDER } from "../connections";
import type { EditorProps } from "../editing";
import { Days } from "./Days";
import { Trial } from "./Trial";

const WEEK = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const ZONES = ["UTC", ...Intl.supportedValuesOf("timeZone")];

/** What a file from elsewhere names is kept among the options. */
function withOwn(options: { value: string; label: string }[], value: string) {
  return !value || options.some((each) => each.value === value) ? options : [{ value, label: value }, ...options];
}

function useRegions(country?: string) {
  const path = country === "" ? null : "/calendars/regions";
  const found = useGet<Page<Schemas["Region"]>>("regions", path, { country }).data?.results ?? [];
  return found.map(({ code, name }) => ({ value: code, label: name })).sort((a, b) => a.label.localeCompare(b.label));
}

function Week({ form }: { form: Form }) {
  const codes = WEEK.map((day) => day.toLowerCase());
  const written = form.fields.days === undefined ? codes.slice(0, 5) : namesOf(form.fields.days);
  return (
    <Input.Wrapper label="Working days" labelElement="div" error={form.error("days")}>
      <Chip.Group
        multiple
        value={written.map((day) => day.trim().slice(0, 3).toLowerCase())}
        onChange={(days) =>
          form.set(
            "days",
            codes.filter((code) => days.includes(code)),
          )
        }
      >
        <Group gap={6} my={4} role="group" aria-label="Working days">
          {WEEK.map((day) => (
            <Chip key={day} value={day.toLowerCase()} variant="outline">
              {day}
            </Chip>
          ))}
        </Group>
      </Chip.Group>
    </Input.Wrapper>
  );
}

function Holidays({ form }: { form: Form }) {
  const country = textOf(form.fields.country).toUpperCase();
  const subdivision = textOf(form.fields.subdivision);
  const countries = useRegions();
  const subdivisions = useRegions(countries.some(({ value }) => value === country) ? country : "");
  return (
    <Section title="Public holidays" note="Publishing writes their dates into the file, for 20 years ahead.">
      <Group grow align="flex-start">
        <Select
          searchable
          label="Country"
          name="country"
          error={form.error("country")}
          allowDeselect={false}
          data={[{ value: "none", label: "No public holidays" }, ...withOwn(countries, country)]}
          value={country || "none"}
          onChange={(code) => form.change({ country: code === "none" ? "" : code, subdivision: "", holidays: "" })}
        />
        <Select
          searchable
          label="State or region"
          name="subdivision"
          error={form.error("subdivision")}
          disabled={!subdivisions.length && !subdivision}
          allowDeselect={false}
          data={[{ value: "all", label: "The whole country" }, ...withOwn(subdivisions, subdivision)]}
          value={subdivision || "all"}
          onChange={(code) => form.change({ subdivision: code === "all" ? "" : code, holidays: "" })}
        />
      </Group>
    </Section>
  );
}

function Settings({ form }: { form: Form }) {
  const zone = textOf(form.fields.zone);
  return (
    <>
      <Section title="Calendar">
        <Stack gap="sm">
          <Group align="flex-start">
            <TextInput flex={1} {...form.text("name")} label="Name" />
            <TextInput flex={2} {...form.text("description")} label="Description" />
          </Group>
          <Week form={form} />
          <Group grow align="flex-start">
            <TextInput
              {...UNDER}
              {...form.text("hours")}
              label="Working hours"
              placeholder="All day"
              description="With a break: 09:00-12:00, 13:00-17:00"
            />
            <Select
              searchable
              label="Time zone"
              name="zone"
              error={form.error("zone")}
              allowDeselect={false}
              data={[...new Set([zone, ...ZONES].filter(Boolean))]}
              value={zone}
              onChange={(chosen) => form.change({ zone: chosen })}
            />
          </Group>
        </Stack>
      </Section>
      <Holidays form={form} />
      <Section title="Closed days" note="Your own days off, such as the week between Christmas and New Year.">
        <Days form={form} field="closed" noun="closed day" />
      </Section>
      <Section title="Extra working days" note="These are worked even on a weekend or a public holiday.">
        <Days form={form} field="open" noun="working day" />
      </Section>
    </>
  );
}

export default function CalendarEditor(props: EditorProps) {
  return (
    <FileEditor
      {...props}
      settings={(form) => <Settings form={form} />}
      trial={(form, content) => <Trial form={form} content={content} readOnly={props.readOnly} />}
    />
  );
}
