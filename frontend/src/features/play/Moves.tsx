import { Button, Checkbox, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";

import type { Values } from "../../api/types";
import { duration, Variables } from "../../ui";
import { asksByCheckbox, Entry } from "../forms";
import { ApprovedValues } from "./ApprovedValues";
import { ChangeVariable } from "./ChangeVariable";
import { IncidentCard } from "./IncidentCard";
import type { Incident, Move, Step } from "./types";

const LABELS: Record<string, string> = {
  complete: "Complete",
  message: "Send",
  signal: "Broadcast",
  activate: "Start",
  disable: "Disable",
  enable: "Enable",
  occur: "Raise",
  plan: "Plan",
  new_link: "Make a link to",
};

/** The paths of a form's fields, which are what it submits. */
export function fieldsOf(form: Values | null | undefined): string[][] {
  return ((form?.components ?? []) as Values[]).flatMap((field) => {
    const own = field.key ?? field.path;
    return field.readonly || field.disabled ? [] : own ? [String(own).split(".")] : fieldsOf(field);
  });
}

const setsApproved = (form: Values) => fieldsOf(form).some((path) => path.join() === "approved");

type Props = {
  moves: Move[];
  incidents: Incident[];
  variables: Values;
  nameOf: (id: string) => string;
  take: (step: Step) => Promise<unknown>;
  tell: (step: Step) => void;
};

function OneLine({
  label,
  placeholder,
  action,
  onSubmit,
}: {
  label: string;
  placeholder: string;
  action: string;
  onSubmit: (text: string) => void;
}) {
  const [text, setText] = useState("");
  return (
    <Group gap={6} align="flex-end" wrap="nowrap">
      <TextInput
        size="xs"
        flex={1}
        label={label}
        placeholder={placeholder}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
      />
      <Button size="xs" variant="default" disabled={!text.trim()} onClick={() => onSubmit(text.trim())}>
        {action}
      </Button>
    </Group>
  );
}

function MoveCard({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Paper component="section" aria-label={title} withBorder p="sm">
      <Stack gap="xs">
        <Text fw={600} size="sm">
          {title}
        </Text>
        {children}
      </Stack>
    </Paper>
  );
}

function Answer({ move, variables, nameOf, take, tell }: Omit<Props, "moves" | "incidents"> & { move: Move }) {
  const { verb, target, form, inputs, outputs, asks, person, approves, name, failures = [], any_error } = move;
  const [by, setBy] = useState("");
  const [byLink, setByLink] = useState(true);
  const outsider = !!move.link && byLink;
  const submit = (entered: Values) =>
    take({
      [verb]: target,
      ...(Object.keys(entered).length && { variables: entered }),
      ...(outsider ? { outsider } : by.trim() && { by: by.trim() }),
    });
  return (
    <MoveCard
      title={name ? `${name}, again` : verb === "complete" ? (move.title ?? nameOf(target)) : `The ${verb} ${target}`}
    >
      {!!Object.keys(inputs ?? {}).length && (
        <>
          <Text size="xs" c="dimmed">
            Nothing is called. Set the variables that this step would give.
          </Text>
          <Variables values={inputs!} />
        </>
      )}
      {approves && <ApprovedValues move={move} />}
      {move.link && (
        <Checkbox
          size="xs"
          label="An outsider answers, by the link"
          checked={byLink}
          onChange={(event) => setByLink(event.currentTarget.checked)}
        />
      )}
      {person && !outsider && (
        <TextInput
          size="xs"
          label="Done by"
          placeholder={approves ? "Someone new each time" : "Anyone"}
          autoCapitalize="none"
          value={by}
          onChange={(event) => setBy(event.currentTarget.value)}
        />
      )}
      <Entry
        name={`play/${verb}/${target}`}
        form={form ?? null}
        editable={fieldsOf(form)}
        values={asks ? { ...variables, approved: undefined } : variables}
        verdicts={
          asks && (!form || asksByCheckbox(form) || (approves && !setsApproved(form))) ? ["approve", "reject"] : []
        }
        expected={outputs}
        action={LABELS[verb]!}
        onSubmit={submit}
      />
      {failures.length > 0 && (
        <Group gap={6} role="group" aria-label="Failures">
          {failures.map(({ code, technical }) => (
            <Button
              key={code + technical}
              size="compact-xs"
              variant="default"
              onClick={() => tell({ fail: target, code, ...(technical && { technical }) })}
            >
              {technical ? "Fail with an incident" : `Fail with ${code}`}
            </Button>
          ))}
        </Group>
      )}
      {any_error && (
        <OneLine
          label="Or end it with an error"
          placeholder="Error code"
          action="Fail"
          onSubmit={(code) => tell({ fail: target, code })}
        />
      )}
    </MoveCard>
  );
}

/** What can happen next: tasks to settle, messages to send, and the clock. */
export function Moves({ moves, incidents, variables, nameOf, take, tell }: Props) {
  const carrying = moves.filter((move) => move.inputs || move.verb === "message" || move.verb === "signal");
  return (
    <Stack gap="sm">
      {incidents.map((incident, index) => (
        <IncidentCard key={index} incident={incident} name={nameOf(incident.element)} tell={tell} />
      ))}
      {carrying.map((move) => (
        <Answer
          key={move.verb + move.target}
          move={move}
          variables={variables}
          nameOf={nameOf}
          take={take}
          tell={tell}
        />
      ))}
      <Group gap={6}>
        {moves
          .filter((move) => !carrying.includes(move))
          .map(({ verb, target, element, timer }) => (
            <Button key={verb + target} size="xs" variant="default" onClick={() => tell({ [verb]: target })}>
              {verb === "advance"
                ? `Wait ${duration(Number(target.slice(2, -1)))} for ${timer ? `the ${timer} of ` : ""}${nameOf(element!)}`
                : `${LABELS[verb]} ${nameOf(target)}`}
            </Button>
          ))}
      </Group>
      <OneLine
        label="Advance the clock"
        placeholder="PT2H or P3D"
        action="Advance"
        onSubmit={(span) => tell({ advance: span })}
      />
      <ChangeVariable take={take} />
    </Stack>
  );
}
