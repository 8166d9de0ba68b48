import { Anchor, Box, Button, Group, Stack, Text } from "@mantine/core";
import { IconStack2 } from "@tabler/icons-react";
import { Link } from "react-router";

import { useList } from "../../api/queries";
import { Empty, ListStates, Section, Time, useUrlState } from "../../ui";
import { ACTIONS, type Verb } from "./actions";
import classes from "./operate.module.css";
import { OperatePage } from "./OperatePage";
import { type Batch, Progress, Setbacks } from "./Progress";

export default function Batches() {
  const batches = useList<Batch>("batches", "/batches");
  const [{ refusals }, setUrl] = useUrlState();
  const queue = (
    <Button component={Link} to="/incidents" variant="default">
      Open the incidents
    </Button>
  );
  const empty = (
    <Empty icon={IconStack2} title="No bulk action yet" action={queue}>
      When you act on several incidents or migrate cases, the progress shows here.
    </Empty>
  );
  return (
    <OperatePage title="Bulk actions" description="Each case gets the action on its own record, with who and why.">
      <Section flush>
        <ListStates list={batches} empty={empty}>
          {batches.rows.map((batch) => (
            <Stack key={batch.id} className={classes.row} gap="xs">
              <Group justify="space-between">
                <Box flex="1 1 280px">
                  <Text size="sm" fw={540}>
                    {ACTIONS[batch.action as Verb]?.label ?? "Migrate"}: {batch.why}
                  </Text>
                  <Text size="xs" c="dimmed">
                    {batch.by}, <Time value={batch.created_at} />
                  </Text>
                </Box>
                {batch.refused + batch.failed_again > 0 && (
                  <Anchor
                    component="button"
                    size="sm"
                    aria-expanded={refusals === batch.id}
                    onClick={() => setUrl({ refusals: refusals === batch.id ? null : batch.id })}
                  >
                    {refusals === batch.id ? "Hide" : "Show"} what went wrong
                  </Anchor>
                )}
                <Box w={240}>
                  <Progress batch={batch} />
                </Box>
              </Group>
              {refusals === batch.id && <Setbacks batch={batch} />}
            </Stack>
          ))}
        </ListStates>
      </Section>
    </OperatePage>
  );
}
