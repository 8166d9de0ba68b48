import { Button, Menu } from "@mantine/core";
import { IconChevronDown } from "@tabler/icons-react";
import { useState } from "react";

import { api, type Schemas } from "../../api/client";
import { useUser } from "../../api/session";
import { plural } from "../../ui";
import { ACTIONS } from "./actions";
import { BLANK, type Entry, variablesOf } from "./entries";
import { Following } from "./Progress";
import { openForm, Reason } from "./Reason";
import { VariableRows } from "./VariableRows";

const VERBS = ["suspend", "resume", "variables", "cancel"] as const;

/** An operator's actions on a list of running cases. A dialog keeps to the cases that it opened with. */
export function BulkActions({ cases }: { cases: string[] }) {
  if (!useUser().may("OPERATE_CASES") || !cases.length) return null;
  const counted = plural(cases.length, "running case");
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button size="xs" rightSection={<IconChevronDown size={14} aria-hidden />}>
          Act on {counted}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {VERBS.map((verb) => (
          <Menu.Item
            key={verb}
            color={verb === "cancel" ? "red" : undefined}
            onClick={() => openForm(`${ACTIONS[verb].label} · ${counted}`, <BulkForm verb={verb} cases={cases} />)}
          >
            {ACTIONS[verb].label}…
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

function BulkForm({ verb, cases }: { verb: (typeof VERBS)[number]; cases: string[] }) {
  const [entries, setEntries] = useState<Entry[]>([BLANK]);
  const sets = verb === "variables";
  const variables = sets ? variablesOf(entries) : undefined;
  return (
    <Reason
      consequence={ACTIONS[verb].consequence}
      action={`${ACTIONS[verb].label} ${sets ? "of " : ""}${plural(cases.length, "case")}`}
      color={verb === "cancel" ? "red" : undefined}
      ready={!sets || Object.keys(variables ?? {}).length > 0}
      send={(why) => api.post("/batches", { action: verb, cases, variables, why })}
      then={(batch: Schemas["Batch"]) => <Following started={batch} />}
    >
      {sets && <VariableRows label="Variables" entries={entries} onChange={setEntries} />}
    </Reason>
  );
}
