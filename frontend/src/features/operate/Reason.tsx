import { Alert, Button, Group, Stack, Text, Textarea } from "@mantine/core";
import { modals } from "@mantine/modals";
import { type ReactNode, useState } from "react";

import { useAction } from "../../api/queries";
import { useIsUploading } from "../../ui";

export type Request = {
  title: string;
  /** What will happen. */
  consequence: ReactNode;
  action: string;
  color?: string;
  done?: string;
  send: (why: string) => Promise<unknown>;
  /** What the dialog goes on to show, such as progress, instead of closing. */
  then?: (answer: never) => ReactNode;
};
type Props = Omit<Request, "title"> & { ready?: boolean; children?: ReactNode };

/** The form of an action that goes on the record with its reason. A refusal keeps all that was typed. */
export function Reason({ consequence, action, color, done, send, then, ready = true, children }: Props) {
  const uploading = useIsUploading();
  const [why, setWhy] = useState("");
  const submit = useAction(() => send(why), {
    refresh: ["cases", "incidents", "holds", "batches"],
    done,
    quiet: true,
    onSuccess: () => then ?? modals.closeAll(),
  });
  if (then && submit.isSuccess) return then(submit.data as never);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        submit.mutate();
      }}
    >
      <Stack>
        <Text size="sm" component="div">
          {consequence}
        </Text>
        {children}
        <Textarea
          label="Why"
          description="Kept on the record, with your name"
          required
          maxLength={2000}
          data-autofocus={!children || undefined}
          value={why}
          onChange={(event) => setWhy(event.currentTarget.value)}
        />
        {submit.error && <Alert color="red">{submit.error.message}</Alert>}
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={() => modals.closeAll()}>
            Leave as it is
          </Button>
          <Button type="submit" color={color} disabled={!why.trim() || !ready || uploading} loading={submit.isPending}>
            {action}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

export function openForm(title: string, form: ReactNode): void {
  modals.open({ title, size: "lg", closeOnClickOutside: false, children: form });
}

export function ask({ title, ...request }: Request): void {
  openForm(title, <Reason {...request} />);
}
