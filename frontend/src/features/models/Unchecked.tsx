import { List, Text } from "@mantine/core";

/** What the checker could not tell, so that "No problems" promises no more than it knows. */
export function Unchecked({ sentences }: { sentences: string[] }) {
  if (!sentences.length) return null;
  return (
    <section aria-label="Not checked">
      <Text size="xs" fw={600} mb={4}>
        Not checked
      </Text>
      <List size="xs" c="dimmed" spacing={2} style={{ overflowWrap: "anywhere" }}>
        {sentences.map((sentence) => (
          <List.Item key={sentence}>{sentence}</List.Item>
        ))}
      </List>
    </section>
  );
}
