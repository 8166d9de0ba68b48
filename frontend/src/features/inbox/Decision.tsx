import { Alert, Button, Group, Stack, Text, Textarea } from "@mantine/core";

import { useAction } from "../../api/queries";
import type { TaskDetail, Values } from "../../api/types";
import { Section, useKept } from "../../ui";
import { Entry, useTaskDraft, VerdictButtons } from "../forms";
import { assertionFor } from "../passkeys";
import { CompleteAndNext, useGoOn } from "./queue/next";

/** `seen` holds the values to approve as the person has read them. */
type Props = { task: TaskDetail; seen?: Values };

function useCompletion({ task, seen }: Props) {
  const draft = useTaskDraft(task.id);
  const goOn = useGoOn(task);
  async function complete(variables: Values) {
    const answer = { variables, seen: task.approves ? (seen ?? {}) : undefined };
    const signs = task.approves?.signed && variables.approved === true;
    const assertion = signs ? await assertionFor(`/tasks/${task.id}/challenge`, answer) : undefined;
    await draft.complete({ ...answer, assertion });
    goOn(variables.approved);
  }
  return useAction(complete, { refresh: ["tasks", "cases"], quiet: true });
}

export function Decision({ task, seen }: Props) {
  const completion = useCompletion({ task, seen });
  const [reason, setReason] = useKept<string>(`reason/${task.id}`);
  const able = task.can.includes("complete");
  const decides = task.verdicts.length > 0;
  // With no form, the reason takes a name that nothing else in the case has.
  const formAsks = task.editable.some(([name]) => name === "approved" || name === "reason");
  const reasonName = task.form
    ? decides && !formAsks && "reason"
    : decides && ["reason", "comment"].find((name) => !(name in task.variables));
  async function complete(variables: Values) {
    await completion.mutateAsync(reasonName && reason ? { [reasonName]: reason, ...variables } : variables);
    setReason(undefined);
  }
  if (task.purpose === "question") return able && <Answer task={task} />;
  if (task.purpose !== "task") return able && <Verdict task={task} seen={seen} />;
  if (!able && !task.form) return null;
  return (
    <Section title={!able ? "The form" : decides ? "Your decision" : "Your answer"}>
      <Entry
        name={`task/${task.id}`}
        form={task.form}
        editable={task.editable}
        values={task.variables}
        readOnly={!able}
        action="Complete task"
        verdicts={task.rejection ? task.verdicts.filter((each) => each !== "approve") : task.verdicts}
        onSubmit={complete}
      >
        {task.rejection && (
          <Alert color="yellow" role="status">
            {task.rejection}
          </Alert>
        )}
        {reasonName && <Reason value={reason} onChange={setReason} />}
      </Entry>
      {able && <CompleteAndNext mt="sm" />}
    </Section>
  );
}

function Reason({ value = "", onChange }: { value?: string; onChange: (value: string | undefined) => void }) {
  return (
    <Textarea
      label="Reason"
      placeholder="Optional"
      rows={3}
      value={value}
      onChange={(event) => onChange(event.target.value || undefined)}
    />
  );
}

function Answer({ task }: Props) {
  const [answer = "", setAnswer] = useKept<string>(`answer/${task.id}`);
  const completion = useCompletion({ task });
  const send = () =>
    completion.mutateAsync({ answer }).then(
      () => setAnswer(undefined),
      () => undefined,
    );
  return (
    <Section title="Your answer">
      <Stack gap="sm">
        <Textarea
          label="Answer"
          description="The agent reads it and goes on. It approves nothing."
          autosize
          minRows={3}
          value={answer}
          onChange={(event) => setAnswer(event.target.value || undefined)}
        />
        {completion.error && <Alert color="red">{completion.error.message}</Alert>}
        <Group>
          <Button disabled={!answer.trim()} loading={completion.isPending} onClick={() => void send()}>
            Send answer
          </Button>
        </Group>
        <CompleteAndNext />
      </Stack>
    </Section>
  );
}

const WORDING: Record<string, { yes: string; effect: string }> = {
  confirmation: {
    yes: "Approve",
    effect: "Nothing has been sent. Approving makes exactly this call. Rejecting tells the agent your reason.",
  },
  approval: {
    yes: "Approve",
    effect: "The call has already run. Approving lets the agent go on. Rejecting ends its step.",
  },
  reapproval: {
    yes: "Approve",
    effect: "A step of this case waits for this approval. Approving lets it go on with these values.",
  },
  activation: { yes: "Start", effect: "This work does not begin until someone starts it." },
};

function Verdict({ task, seen }: Props) {
  const [reason, setReason] = useKept<string>(`reason/${task.id}`);
  const completion = useCompletion({ task, seen });
  const { yes, effect } = WORDING[task.purpose] ?? { yes: "Approve", effect: "" };
  const answer = (approved: boolean) =>
    completion.mutateAsync({ approved, reason: reason ?? "" }).then(
      () => setReason(undefined),
      () => undefined,
    );
  return (
    <Section title="Your decision">
      <Stack gap="sm">
        <Text size="sm" c="dimmed">
          {effect}
        </Text>
        <Reason value={reason} onChange={setReason} />
        {completion.error && <Alert color="red">{completion.error.message}</Alert>}
        <VerdictButtons
          yes={yes}
          sending={completion.isPending ? completion.variables.approved === true : undefined}
          onAnswer={(approved) => void answer(approved)}
        />
        <CompleteAndNext />
      </Stack>
    </Section>
  );
}
