import { Stack, Text, Title } from "@mantine/core";
import { IconListCheck } from "@tabler/icons-react";
import type { ReactNode } from "react";

import { Empty, Loaded } from "../../ui";
import classes from "./work/CaseWork.module.css";
import { DiscretionaryRow } from "./work/DiscretionaryRow";
import { FileRow } from "./work/FileRow";
import { InstanceRow } from "./work/InstanceRow";
import { outline, usePlan } from "./work/plan";

/** The open plan items of a case, what can be planned, and the case file, with what the user may do to each. */
export default function CaseWork({ caseId }: { caseId: string }) {
  return (
    <Loaded query={usePlan(caseId)} rows={5}>
      {({ items, discretionary, file }) =>
        items.length === 0 ? (
          <Empty icon={IconListCheck} title="Nothing is open">
            The diagram and the timeline show how each plan item ended.
          </Empty>
        ) : (
          <Stack gap="lg">
            <Rows title="Open items">
              {outline(items).map(([item, depth]) => (
                <InstanceRow key={item.node} caseId={caseId} item={item} depth={depth} />
              ))}
            </Rows>
            <Rows title="Can be planned now">
              {discretionary.map((item) => (
                <DiscretionaryRow key={`${item.node}/${item.element}`} caseId={caseId} item={item} />
              ))}
            </Rows>
            <Rows title="Case file">
              {file.map((item) => (
                <FileRow key={`${item.node}/${item.element}`} caseId={caseId} item={item} />
              ))}
            </Rows>
          </Stack>
        )
      }
    </Loaded>
  );
}

function Rows({ title, children }: { title: string; children: ReactNode[] }) {
  if (children.length === 0) return null;
  return (
    <section aria-label={title}>
      <Title order={3} mb={6}>
        <Text span size="xs" fw={600} c="dimmed" display="block">
          {title}
        </Text>
      </Title>
      <ul className={classes.list}>{children}</ul>
    </section>
  );
}
