import { Button, Group, Menu, Stack, Text, Textarea } from "@mantine/core";
import { modals } from "@mantine/modals";
import { useState } from "react";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { useUser } from "../../app/session";
import type { Case } from "./Present";

type Request = {
  title: string;
  consequence: string;
  action: string;
  color?: string;
  done: string;
  send: (why: string) => Promise<unknown>;
};

function Reason({ consequence, action, color, done, send }: Request) {
  const [why, setWhy] = useState("");
  const submit = useAction(() => send(why), { refresh: ["cases"], done, onSuccess: () => modals.closeAll() });
  return (
    <Stack>
      <Text size="sm">{consequence}</Text>
      <Textarea
        label="Why"
        description="Kept on the record"
        required
        data-autofocus
        value={why}
        onChange={(event) => setWhy(event.currentTarget.value)}
      />
      <Group justify="flex-end">
        <Button color={color} disabled={!why.trim()} loading={submit.isPending} onClick={() => submit.mutate()}>
          {action}
        </Button>
      </Group>
    </Stack>
  );
}

function ask(request: Request): void {
  modals.open({ title: request.title, children: <Reason {...request} /> });
}

/** Menu items for the legal hold and for erasure. */
export function RetentionItems({ of }: { of: Case }) {
  const user = useUser();
  if (of.erased_at) return null;
  const hold: Request = {
    title: of.legal_hold ? "Lift the legal hold" : "Place a legal hold",
    consequence: of.legal_hold
      ? "The case can be erased again, by hand or when its retention period ends."
      : "Nobody can erase this case until an admin lifts the hold.",
    action: of.legal_hold ? "Lift hold" : "Place hold",
    done: of.legal_hold ? "The hold is lifted" : "The case is held",
    send: (why) => api.put(`/cases/${of.id}/legal-hold`, { held: !of.legal_hold, why }),
  };
  const erase: Request = {
    title: "Erase this case's data",
    consequence:
      "Its variables, conversations, comments and files are removed for good. The path it took and its signature remain. Backups and earlier exports are not touched.",
    action: "Erase for good",
    color: "red",
    done: "The case's data is erased",
    send: (why) => api.post(`/cases/${of.id}/erase`, { why }),
  };
  return (
    <>
      {user.can(of.legal_hold ? "admin" : "operator") && <Menu.Item onClick={() => ask(hold)}>{hold.title}…</Menu.Item>}
      {user.can("admin") && (
        <Menu.Item color="red" disabled={!of.ended_at || of.legal_hold} onClick={() => ask(erase)}>
          Erase data…
        </Menu.Item>
      )}
    </>
  );
}
