import { NativeSelect } from "@mantine/core";

import { chooseLocale, CHOSEN_LOCALE, decimal, Section, typedDay } from "../../ui";

const LOCALES = (
  "bg-BG cs-CZ da-DK de-AT de-CH de-DE el-GR en-AU en-CA en-GB en-IE en-IN en-US en-ZA es-ES es-MX fi-FI fr-BE " +
  "fr-CA fr-CH fr-FR hu-HU id-ID it-IT ja-JP ko-KR nb-NO nl-BE nl-NL pl-PL pt-BR pt-PT ro-RO sv-SE tr-TR uk-UA zh-CN"
).split(" ");

const names = new Intl.DisplayNames("en", { type: "language", languageDisplay: "standard" });
const sample = (locale: string) => `${typedDay("2030-12-31", locale)} and ${decimal("12345.67", { locale })}`;

export function Formats() {
  const browsers = new Intl.NumberFormat().resolvedOptions().locale;
  const choices = LOCALES.map((value) => ({ value, label: `${names.of(value)}: ${sample(value)}` }));
  return (
    <Section title="Dates and numbers" note="How you read and type them. Your choice is kept in this browser.">
      <NativeSelect
        label="Format"
        maw={460}
        data={[
          { value: "", label: `As the browser does: ${sample(browsers)}` },
          ...choices.toSorted((a, b) => a.label.localeCompare(b.label)),
        ]}
        defaultValue={CHOSEN_LOCALE ?? ""}
        onChange={(event) => chooseLocale(event.target.value)}
      />
    </Section>
  );
}
