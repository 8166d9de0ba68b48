/** The parts of the panel that a process's elements and a case's have in common. */
import { Alert, Button, Text, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";

import { FixButton, type Problem } from "../../editing";
import { UseReplacement } from "../../feel";
import classes from "../Editor.module.css";
import type { Node } from "../moddle";
import type { Edit } from "./edit";
import { mendFor } from "./mends";
import { mending } from "./suggestions";

const ID = /^[\p{L}_][\p{L}\d_.-]*$/u;

function Mend({ edit, problem }: { edit: Edit; problem: Problem }) {
  const mend = mendFor(edit, problem.message);
  if (!mend) return <FixButton problem={problem} />;
  return (
    <Button display="block" mt={6} size="compact-xs" variant="default" onClick={mend.run}>
      {mend.label}
    </Button>
  );
}

type HeadingProps = { edit: Edit; title: string; hint?: string; problems: Problem[] };

export function Heading({ edit, title, hint, problems }: HeadingProps) {
  return (
    <div className={classes.group}>
      <Text fw={600}>{title}</Text>
      {hint && (
        <Text size="xs" c="dimmed">
          {hint}
        </Text>
      )}
      {problems.map((problem, index) => {
        const { severity, message, mark } = problem;
        const mend = mark && mending(edit, mark);
        return (
          <Alert key={index} mt="xs" p="xs" color={severity === "error" ? "red" : "yellow"} role="status">
            {message}
            {mend ? <UseReplacement mark={mark} onClick={mend} /> : <Mend edit={edit} problem={problem} />}
          </Alert>
        );
      })}
    </div>
  );
}

export function Identifier({ edit, node, label }: { edit: Edit; node: Node; label: string }) {
  const [typed, setTyped] = useState<string>();
  const text = typed ?? node.id;
  const taken = text !== node.id && edit.hasId(text);
  const error = taken
    ? "Another element has this id."
    : !ID.test(text) && "Use letters, digits, _ and -, and begin with a letter.";
  function commit() {
    if (error || text === node.id) return;
    if (node === edit.element.businessObject) edit.modeling.updateProperties(edit.element, { id: text });
    else edit.set(node, { id: text });
    setTyped(undefined);
  }
  return (
    <TextInput
      size="xs"
      label={label}
      value={text}
      error={error}
      onChange={(event) => setTyped(event.currentTarget.value)}
      onBlur={commit}
      onKeyDown={(event) => event.key === "Enter" && commit()}
    />
  );
}

export function Description({ edit, note }: { edit: Edit; note?: string }) {
  const { node } = edit;
  const describe = (text: string) =>
    edit.set(node, { documentation: text ? [edit.create("bpmn:Documentation", node, { text })] : [] });
  return (
    <Textarea
      size="xs"
      label="Description"
      description={note}
      autosize
      maxRows={6}
      value={node.documentation?.[0]?.text ?? ""}
      onChange={(event) => describe(event.currentTarget.value)}
    />
  );
}
