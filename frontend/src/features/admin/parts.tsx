import { Alert, Badge, Button, Checkbox, Group, Stack, Table, VisuallyHidden } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import type { ReactNode } from "react";

import { ApiError } from "../../api/client";
import { type Role, useUser } from "../../api/session";
import { humanize, ListTable } from "../../ui";

const ROLES: Record<Role, string> = {
  participant: "Starts cases and does tasks. Sees only their own cases.",
  modeler: "Designs and publishes models. Sees all cases and insights.",
  operator: "Sees all cases, resolves incidents and reassigns tasks.",
  auditor: "Reads everything and changes nothing.",
  manager: "Manages this workspace's people, secrets and offers.",
  integration: "For a program: starts cases, sends messages and works on jobs.",
  admin: "All of the above, in every workspace.",
};

type RolesProps = {
  label: string;
  description?: string;
  value: Role[];
  onChange: (roles: Role[]) => void;
  forPrograms?: boolean;
};

export function RolesInput({ onChange, forPrograms, ...group }: RolesProps) {
  const hidden = { integration: !forPrograms, admin: !useUser().may("MANAGE_INSTALLATION") } as Record<string, boolean>;
  return (
    <Checkbox.Group {...group} onChange={(roles) => onChange(roles as Role[])}>
      <Stack gap={8} mt={6}>
        {Object.entries(ROLES)
          .filter(([role]) => !hidden[role])
          .map(([role, meaning]) => (
            <Checkbox
              key={role}
              value={role}
              label={humanize(role)}
              description={meaning}
              styles={{ description: { marginTop: 0 } }}
            />
          ))}
      </Stack>
    </Checkbox.Group>
  );
}

export function Tags({ names, color = "gray", most = 6 }: { names: string[]; color?: string; most?: number }) {
  return (
    <Group gap={4}>
      {names.slice(0, most).map((name) => (
        <Badge key={name} color={color}>
          {name}
        </Badge>
      ))}
      {names.length > most && `and ${names.length - most} more`}
    </Group>
  );
}

/** A table whose empty heading, if it has one, stands over a column of buttons. */
export function Rows({ headings, children }: { headings: string[]; children: ReactNode }) {
  return (
    <ListTable minWidth={640}>
      <Table.Thead>
        <Table.Tr>
          {headings.map((heading) => (
            <Table.Th key={heading}>{heading || <VisuallyHidden>Actions</VisuallyHidden>}</Table.Th>
          ))}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>{children}</Table.Tbody>
    </ListTable>
  );
}

export function Actions({ children }: { children: ReactNode }) {
  return (
    <Table.Td>
      <Group gap={2} justify="flex-end" mx={-8}>
        {children}
      </Group>
    </Table.Td>
  );
}

/** `of` names the row, for someone who hears the button out of its context. */
export function RowButton({
  children,
  of,
  danger,
  onClick,
}: {
  children: string;
  of: string;
  danger?: boolean;
  onClick: () => void;
}) {
  return (
    <Button
      variant="subtle"
      size="compact-sm"
      fz="xs"
      color={danger ? "red" : "gray"}
      aria-label={`${children}: ${of}`}
      onClick={onClick}
    >
      {children}
    </Button>
  );
}

export function AddButton({ children, onClick }: { children: string; onClick: () => void }) {
  return (
    <Button size="xs" leftSection={<IconPlus size={14} />} onClick={onClick}>
      {children}
    </Button>
  );
}

type Saving = { mutate: () => void; isPending: boolean; error: Error | null };

export function faults(saving: Saving): Record<string, string | undefined> {
  return saving.error instanceof ApiError ? saving.error.fields : {};
}

/** A form with its button. A refusal that belongs to none of `fields` is shown above the button. */
export function SavingForm({
  saving,
  action,
  fields = [],
  children,
}: {
  saving: Saving;
  action: string;
  fields?: string[];
  children: ReactNode;
}) {
  const shownAtField = fields.some((field) => faults(saving)[field]);
  return (
    <Stack
      component="form"
      gap="sm"
      onSubmit={(event) => {
        event.preventDefault();
        saving.mutate();
      }}
    >
      {children}
      {saving.error && !shownAtField && <Alert color="red">{saving.error.message}</Alert>}
      <Group justify="flex-end" mt={4}>
        <Button type="submit" loading={saving.isPending}>
          {action}
        </Button>
      </Group>
    </Stack>
  );
}
