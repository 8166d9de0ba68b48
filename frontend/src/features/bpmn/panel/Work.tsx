/** What an agent, connector or worker task does. Its fields come from the connector's schema. */
import { Autocomplete } from "@mantine/core";
import { use } from "react";

import type { Page } from "../../../api/client";
import { useGet } from "../../../api/queries";
import { extensionOf, labelOf, type Node } from "../moddle";
import { ApprovalsNeeded } from "./Approvals";
import type { Edit, Field } from "./edit";
import { Choice, Expression, Fields, Pairs, Picker, Plain } from "./fields";
import { Known } from "./suggestions";

type Property = { title?: string; description?: string; format?: string; enum?: string[]; default?: string };
type Connector = {
  type: string;
  title: string;
  description: string;
  connection_type: string | null;
  inputs: { properties: Record<string, Property>; required?: string[] };
  result: string[];
};
type Connection = { name: string; type: string; tools: { name: string }[] };

const DEFINITION = "TaskDefinition";
const WORKER = "worker:";

function inputField(edit: Edit, name: string): Field {
  const find = (holder?: Node): Node | undefined => holder?.get("inputs").find((each: Node) => each.name === name);
  const input = find(extensionOf(edit.node, DEFINITION));
  const onChange = (value: string) =>
    edit.together(() => {
      const holder = edit.extension(DEFINITION);
      if (!value) edit.set(holder, { inputs: holder.get("inputs").filter((each: Node) => each !== input) });
      else if (input) edit.set(input, { value, text: undefined });
      else edit.set(holder, { inputs: [...holder.get("inputs"), edit.create("kirto:Input", holder, { name, value })] });
    });
  return { value: input?.value ?? input?.text ?? "", onChange };
}

function Input({ edit, connector, name }: { edit: Edit; connector: Connector; name: string }) {
  const connections = useGet<Page<Connection>>("models", "/connections").data?.results ?? [];
  const { title = name, description, format, enum: values, default: usual } = connector.inputs.properties[name]!;
  const props = {
    ...inputField(edit, name),
    label: title,
    description,
    required: connector.inputs.required?.includes(name),
  };
  if (format === "agent") return <Picker {...props} kind="agent" />;
  if (format === "task") {
    const tasks = edit.otherUserTasks().map((task) => ({ value: task.id, label: labelOf(task as Node) }));
    return <Choice {...props} options={tasks} />;
  }
  if (format === "connection") {
    return (
      <Picker
        {...props}
        kind="connection"
        only={(key) =>
          (connections.find((each) => each.name === key)?.type ?? connector.connection_type) ===
          connector.connection_type
        }
      />
    );
  }
  const tools =
    format === "tool" && connections.find((each) => each.name === inputField(edit, "connection").value)?.tools;
  if (tools) return <Autocomplete size="xs" {...props} data={tools.map((tool) => tool.name)} />;
  if (values)
    return (
      <Choice
        {...props}
        placeholder={usual ? `${usual} (default)` : undefined}
        options={values.map((value) => ({ value, label: value }))}
      />
    );
  return <Expression {...props} />;
}

export function Work({ edit }: { edit: Edit }) {
  const connectors = useGet<Page<Connector>>("connectors", "/connectors").data?.results ?? [];
  const type = edit.extensionField(DEFINITION, "type");
  // Another tool's job runs on a worker, until the task is given one of Kirto's types.
  const job = type.value ? undefined : edit.vendorField(edit.node, "topic");
  const jobRetries = job && edit.vendorField(edit.node, "retries");
  const worker = type.value.startsWith(WORKER);
  const connector = connectors.find((each) => each.type === type.value);
  const names = Object.keys(connector?.inputs.properties ?? {});

  // The fields that a schema gives come first, as they are what is usually wanted.
  const fields = use(Known)
    .result.map(({ path }) => path)
    .filter((path) => path.includes(".") && !path.startsWith("usage."));
  const parts = [...fields, ...(connector?.result ?? [])];

  function choose(chosen: string) {
    edit.together(() => {
      if (!chosen) return edit.removeExtension(DEFINITION);
      const holder = edit.extension(DEFINITION);
      const fitting = connectors.find((each) => each.type === chosen)?.inputs.properties;
      edit.set(holder, {
        type: chosen,
        inputs: holder.get("inputs").filter((each: Node) => !fitting || each.name in fitting),
      });
    });
  }

  const options = [
    ...connectors
      .filter((each) => !each.type.startsWith(WORKER))
      .map((each) => ({ value: each.type, label: each.title })),
    { value: WORKER, label: "An outside worker" },
  ];
  return (
    <>
      <Fields title="Work">
        <Choice
          label="Does"
          description={connector?.description}
          value={worker || job ? WORKER : type.value}
          onChange={choose}
          options={options}
        />
        {worker && (
          <Plain
            label="Topic"
            description="Workers lease jobs by topic."
            required
            value={type.value.slice(WORKER.length)}
            onChange={(topic) => type.onChange(WORKER + topic)}
          />
        )}
        {job && <Plain label="Topic" description="Workers lease jobs by topic." required {...job} />}
        {jobRetries && <Plain label="Retries" {...jobRetries} />}
        {connector && names.map((name) => <Input key={name} edit={edit} connector={connector} name={name} />)}
        {worker && (
          <Pairs
            edit={edit}
            extension={DEFINITION}
            list="inputs"
            noun="input"
            second={(row) => <Expression aria-label="Value" {...edit.field(row, "value")} />}
          />
        )}
        {type.value && <Plain label="Retries" placeholder="3" {...edit.extensionField(DEFINITION, "retries")} />}
      </Fields>
      {type.value && <ApprovalsNeeded edit={edit} />}
      {type.value && (
        <Fields
          title="Results"
          note={`Keep a part of the result in a variable${parts.length ? `, such as ${parts[0]}` : ""}.`}
        >
          <Pairs
            edit={edit}
            extension={DEFINITION}
            list="outputs"
            noun="result"
            second={(row) => (
              <Autocomplete
                size="xs"
                aria-label="Part of the result"
                placeholder="all of it"
                data={parts}
                {...edit.field(row, "source")}
              />
            )}
          />
        </Fields>
      )}
    </>
  );
}
