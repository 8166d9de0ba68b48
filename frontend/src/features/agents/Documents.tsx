import { NativeSelect, Stack, Switch } from "@mantine/core";

import { Section } from "../../ui";
import { type Form, UNDER } from "../connections";

const WAYS = [
  { value: "text", label: "As text, which any model takes" },
  { value: "native", label: "As they are, for a model that reads PDFs and pictures" },
];

export function Documents({ form }: { form: Form }) {
  return (
    <Section
      title="Documents"
      note="The agent reads the files that its task gives it, and those that its tools return."
    >
      <Stack gap="sm">
        <NativeSelect
          {...UNDER}
          {...form.text("files")}
          label="Send files"
          data={WAYS}
          description="A scan or a photo has no text. Word, Excel, CSV and email files always go as text."
        />
        <Switch
          label="Cite the page and words for each field"
          description="Kirto looks for the words in the file, and marks a field whose words are not there."
          checked={form.fields.citations === true}
          error={form.error("citations")}
          onChange={(event) => form.set("citations", event.currentTarget.checked || undefined)}
        />
      </Stack>
    </Section>
  );
}
