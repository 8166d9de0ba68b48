import { Group, Text } from "@mantine/core";

import { type Holder, useFields, valueIn } from "./fields";

/** The fields of one case, in a line. */
export function FieldValues({ of }: { of: Holder }) {
  return <Labelled values={useFields([of], of.definition).present.map((each) => [each.label, valueIn(of, each)])} />;
}

export function Labelled({ values }: { values: [label: string, text: string][] }) {
  if (!values.length) return null;
  return (
    <Group role="group" aria-label="Fields" gap="0 16px" mt={4}>
      {values.map(([label, text], index) => (
        <Text key={index} size="sm" maw={360} truncate title={text}>
          <Text span inherit c="dimmed">
            {label}
          </Text>{" "}
          <bdi>{text}</bdi>
        </Text>
      ))}
    </Group>
  );
}
