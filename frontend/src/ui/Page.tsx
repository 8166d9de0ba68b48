import { Box, Card, Group, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

export function useTitle(title: string | undefined): void {
  useDocumentTitle(title ? `${title} · Kirto` : "Kirto");
}

type PageProps = { title: string; description?: ReactNode; actions?: ReactNode; width?: number; children?: ReactNode };

/** A scrolling page with its heading. A page that fills the window uses a height of 100% instead. */
export function Page({ title, description, actions, width = 1240, children }: PageProps) {
  useTitle(title);
  return (
    <Stack maw={width} mx="auto" px={{ base: "md", sm: "xl" }} py={{ base: "md", sm: 28 }} gap="lg">
      <Group justify="space-between">
        <Box miw={0}>
          <Title order={1}>{title}</Title>
          {description && (
            <Text c="dimmed" size="sm" mt={2} component="div">
              {description}
            </Text>
          )}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

type SectionProps = { title?: string; note?: ReactNode; actions?: ReactNode; flush?: boolean; children: ReactNode };

/** A card with a heading. `flush` lets a table or a list reach its edges. */
export function Section({ title, note, actions, flush, children }: SectionProps) {
  return (
    <Card component="section" padding={0} aria-label={title}>
      {title && (
        <Group justify="space-between" px="md" pt="sm" pb={flush ? "sm" : 0} mih={flush ? 52 : 40} gap="xs">
          <div>
            <Title order={2} size="h3">
              {title}
            </Title>
            {note && (
              <Text size="xs" c="dimmed">
                {note}
              </Text>
            )}
          </div>
          {actions}
        </Group>
      )}
      <Box
        p={flush ? 0 : "md"}
        pt={flush ? 0 : title ? "xs" : "md"}
        style={flush && title ? { borderTop: "1px solid var(--line)" } : undefined}
      >
        {children}
      </Box>
    </Card>
  );
}

export function Stat({
  label,
  value,
  note,
  color,
}: {
  label: string;
  value: ReactNode;
  note?: ReactNode;
  color?: string;
}) {
  return (
    <Card padding="md" h="100%">
      <Text size="xs" c="dimmed" fw={540}>
        {label}
      </Text>
      <Text fz={26} fw={620} lh={1.35} c={color} lts="-0.02em">
        {value}
      </Text>
      {note && (
        <Text size="xs" c="dimmed">
          {note}
        </Text>
      )}
    </Card>
  );
}
