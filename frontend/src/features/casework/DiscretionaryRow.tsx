import { Button, Text } from "@mantine/core";
import { IconBorderCorners } from "@tabler/icons-react";
import { useState } from "react";

import { ArgumentsDialog, fieldsOf } from "./ArgumentsDialog";
import classes from "./CaseWork.module.css";
import { type Discretionary, usePlanAction } from "./plan";
import { ValueDialog } from "./ValueDialog";

export function DiscretionaryRow({ caseId, item }: { caseId: string; item: Discretionary }) {
  const [asking, setAsking] = useState(false);
  const action = usePlanAction(caseId, item.node, "items", undefined, item.takes_arguments);
  const fields = fieldsOf(item.argument_schema);
  const plan = (values: unknown) => action.mutateAsync({ item: item.element, arguments: values });
  const note = item.barred ?? (item.description || `In ${item.within}`);
  return (
    <li className={classes.row} aria-label={item.name}>
      <IconBorderCorners size={16} stroke={1.7} className={classes.icon} aria-hidden />
      <div className={classes.name}>
        <Text size="sm" truncate title={item.name}>
          {item.name}
        </Text>
        <Text size="xs" c="dimmed" truncate title={note}>
          {note}
        </Text>
      </div>
      {!item.barred && (
        <Button
          size="compact-xs"
          variant="default"
          loading={action.isPending}
          aria-label={`Plan ${item.name}`}
          onClick={() => (item.takes_arguments ? setAsking(true) : action.mutate({ item: item.element }))}
        >
          Plan
        </Button>
      )}
      <div className={classes.more} />
      {asking && fields.length > 0 && (
        <ArgumentsDialog title={`Plan ${item.name}`} fields={fields} onSubmit={plan} onClose={() => setAsking(false)} />
      )}
      {asking && fields.length === 0 && (
        <ValueDialog
          title={`Plan ${item.name}`}
          note="This item calls a tool. Give the arguments that it is called with."
          action="Plan"
          fieldsOnly
          initial={Object.fromEntries(item.argument_names.map((name) => [name, ""]))}
          onSubmit={plan}
          onClose={() => setAsking(false)}
        />
      )}
    </li>
  );
}
