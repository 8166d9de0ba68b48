/** The fields of one rule, one budget and one guardrail. */
import { MultiSelect, NativeSelect, SimpleGrid, Switch, TagsInput, Textarea, TextInput } from "@mantine/core";

import { DecimalInput } from "../../ui";
import { CODE, UNDER } from "../connections";
import { HOPS, kindName, sentence } from "../gate";
import type { Part } from "./file";

const options = (labels: Record<string, string>) =>
  Object.entries(labels).map(([value, label]) => ({ value, label: sentence(label) }));

const VARIABLES: Record<string, string[]> = {
  model: ["model", "provider"],
  mcp: ["server", "method", "name", "args"],
  a2a: ["peer", "method"],
  http: ["service", "method", "path", "query", "body"],
};
const DETECTABLE = ["email", "phone", "card", "iban", "credential"].map((value) => ({
  value,
  label: sentence(kindName(value)),
}));
const REQUIRED = { required: true };
const THREE = { base: 1, sm: 3 };
const TWO = { base: 1, sm: 2 };

/** A condition may read only what each of its hops has. */
function readable(hops: string[]): string {
  const [first = [], ...others] = hops.map((hop) => VARIABLES[hop] ?? []);
  const shared = first.filter((name) => others.every((each) => each.includes(name)));
  return `In CEL. It may read ${[...shared, "key.name", "agent.name", "user.groups", "permit.approvers"].join(", ")} and more.`;
}

function Hops({ part, usual }: { part: Part; usual: string }) {
  const hops = part.names("at");
  return <MultiSelect label="Calls" placeholder={hops.value.length ? "" : usual} data={options(HOPS)} {...hops} />;
}

function Refusal({ part }: { part: Part }) {
  return (
    <SimpleGrid cols={TWO}>
      <TextInput label="Message to the caller" {...part.text("message")} />
      <TagsInput label="Controls that it cites" placeholder="Such as FIN-2" {...part.names("controls")} />
    </SimpleGrid>
  );
}

export function RuleFields({ part }: { part: Part }) {
  return (
    <>
      <SimpleGrid cols={THREE}>
        <TextInput label="Name" {...part.text("name", REQUIRED)} />
        <NativeSelect label="Action" data={options({ deny: "deny", allow: "allow" })} {...part.text("action")} />
        <Hops part={part} usual="Every call" />
      </SimpleGrid>
      <Textarea
        {...CODE}
        {...UNDER}
        autosize
        label="Condition"
        description={readable(part.names("at").value)}
        {...part.text("condition", { required: true, isText: false })}
      />
      <Refusal part={part} />
      <Switch
        label="In shadow"
        description="It decides nothing, and the trail says what it would have done."
        {...part.flag("shadow")}
      />
    </>
  );
}

export function BudgetFields({ part }: { part: Part }) {
  const ofValue = part.has("amount") || part.has("of");
  return (
    <>
      {ofValue ? (
        <SimpleGrid cols={THREE}>
          <DecimalInput label="Amount" {...part.number("amount", true)} />
          <TextInput {...CODE} label="Summed over" {...part.text("of", REQUIRED)} />
          <TextInput {...CODE} label="Kept apart by" placeholder="Such as body.payee" {...part.text("by")} />
        </SimpleGrid>
      ) : (
        <SimpleGrid cols={THREE}>
          <DecimalInput label="Calls" {...part.number("calls")} />
          <DecimalInput label="Tokens" {...part.number("tokens")} />
          <DecimalInput label="Money" {...part.number("money")} />
        </SimpleGrid>
      )}
      <SimpleGrid cols={THREE}>
        <NativeSelect
          label="Per"
          data={options({ minute: "minute", day: "day", month: "month" })}
          {...part.text("per")}
        />
        <NativeSelect
          label="For"
          data={options({ key: "each key", user: "each person", profile: "a profile's keys together" })}
          {...part.text("scope")}
          value={part.get("scope") || "key"}
        />
        {ofValue && <Hops part={part} usual="All that have it" />}
      </SimpleGrid>
      {ofValue && (
        <TextInput
          {...CODE}
          label="Only when"
          placeholder="Such as size(permit.approvers) == 0"
          {...part.text("when")}
        />
      )}
    </>
  );
}

export function GuardrailFields({ part }: { part: Part }) {
  const actions = options({ block: "block", rewrite: "rewrite", flag: "flag" });
  return (
    <>
      <SimpleGrid cols={THREE}>
        <TextInput label="Name" {...part.text("name", REQUIRED)} />
        <NativeSelect label="Action" data={actions} {...part.text("action")} />
        <Hops part={part} usual={part.get("action") === "rewrite" ? "Model" : "Every call"} />
      </SimpleGrid>
      <SimpleGrid cols={THREE}>
        <MultiSelect label="Looks for" data={DETECTABLE} {...part.names("detect")} />
        <TagsInput label="Words" {...part.names("words")} />
        <TagsInput label="Patterns" splitChars={[]} {...part.names("patterns")} />
      </SimpleGrid>
      <Refusal part={part} />
    </>
  );
}
