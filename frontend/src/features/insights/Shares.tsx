import { Button, Group, Table, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "react-router";

import { api, type Page, type Schemas } from "../../api/client";
import { showDone, useAction, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { confirm, count, duration, Loaded, money, RecallLink, Section, Time } from "../../ui";
import { percent, REFRESH_MS, type Scope } from "./figures";

type Share = Schemas["Share"];
type Side = Schemas["Side"];

const FEW = 30;
const DAY_MS = 86_400_000;

const partOf = (part: number, whole: number) => (whole ? `${percent(part, whole)} (${count(part)})` : "–");

const FIGURES: Record<string, (side: Side) => string> = {
  "Cases started": ({ started }) => count(started),
  Completed: ({ completed, started }) => partOf(completed, started),
  "Still running": ({ running, started }) => partOf(running, started),
  "Mean time to complete": ({ mean }) => (mean === null ? "–" : duration(mean)),
  "Had an incident": ({ with_incidents, started }) => partOf(with_incidents, started),
  "Needed a person": ({ with_tasks, started }) => partOf(with_tasks, started),
  "Approvals answered no": ({ rejected, decided }) => partOf(rejected, decided),
  "Tokens a case": ({ tokens, started }) => (started ? count(Math.round(tokens / started)) : "–"),
  "Cost of calls a case": ({ cost, started }) =>
    cost.total === null ? "–" : money(Number(String(cost.total)) / started, cost.currency),
};

/** The definition's latest share, while it runs and for as long as its end lies in the period. */
export function LatestShare({ scope: { definition, days } }: { scope: Scope }) {
  const shares = useGet<Page<Share>>("models", "/shares");
  const share = shares.data?.results.find((each) => each.definitions.includes(definition));
  if (!share || (share.ended_at && Date.parse(share.ended_at) < shares.dataUpdatedAt - days * DAY_MS)) return null;
  return <Comparison share={share} definition={definition} />;
}

function Comparison({ share, definition }: { share: Share; definition: string }) {
  const sides = useQuery({
    queryKey: ["insights", definition, "shares", share.id],
    queryFn: () => api.get<Schemas["Sides"]>(`/insights/${encodeURIComponent(definition)}/shares/${share.id}`),
    refetchInterval: REFRESH_MS,
  });
  const note = (
    <>
      {share.title}, started <Time value={share.started_at} /> by {share.by}
      {share.ended_at && (
        <>
          , {share.status} <Time value={share.ended_at} /> by {share.ended_by}
        </>
      )}
    </>
  );
  const title = `${share.ended_at ? "Was tried" : "Being tried"} on ${share.percent}% of new cases`;
  return (
    <Section title={title} note={note} actions={!share.ended_at && <Ending share={share} />} flush>
      <Loaded query={sides} rows={5}>
        {({ live, tried }) => (
          <>
            <Table>
              <Table.Thead>
                <Table.Tr>
                  <Table.Th>Since it started</Table.Th>
                  <Table.Th ta="right">Without the change</Table.Th>
                  <Table.Th ta="right">With the change</Table.Th>
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {Object.entries(FIGURES).map(([label, figure]) => (
                  <Table.Tr key={label}>
                    <Table.Td>{label}</Table.Td>
                    <Table.Td ta="right">{figure(live)}</Table.Td>
                    <Table.Td ta="right">{figure(tried)}</Table.Td>
                  </Table.Tr>
                ))}
              </Table.Tbody>
            </Table>
            <Group px="md" py="xs" gap="sm" style={{ borderTop: "1px solid var(--line)" }}>
              <Text size="xs" c="dimmed" mr="auto">
                {Math.min(live.started, tried.started) < FEW &&
                  `With fewer than ${FEW} cases on a side, a difference may well be chance.`}
              </Text>
              {share.versions.slice(0, 3).map(({ kind, key, name, version }) => (
                <RecallLink key={kind + key} of={{ kind, key, version }}>
                  Recall the cases of {name || key} version {version}
                </RecallLink>
              ))}
            </Group>
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Ending({ share }: { share: Share }) {
  const [user, navigate] = [useUser(), useNavigate()];
  const promote = useAction(
    () => api.post<Schemas["Deployment"] | Schemas["Proposal"]>(`/shares/${share.id}/promote`, {}),
    {
      refresh: ["models", "proposals"],
      onSuccess: (made) =>
        "status" in made ? void navigate(`/proposals/${made.id}`) : showDone("Every new case gets it now"),
    },
  );
  const withdraw = useAction(() => api.post(`/shares/${share.id}/withdraw`, {}), {
    refresh: ["models", "proposals"],
    done: "No new case gets it any more",
  });
  const askToWithdraw = () =>
    confirm({
      title: `Withdraw ${share.title}?`,
      consequence: "Every new case gets what is live. Cases that were started with the change keep it.",
      action: "Withdraw",
      onConfirm: () => withdraw.mutate(),
    });
  const askToPromote = () =>
    confirm({
      title: `Promote ${share.title}?`,
      consequence: user.signOff
        ? "Every new case gets it once another modeler has signed that off."
        : "Every new case gets it. Running cases keep their versions.",
      action: user.signOff ? "Propose to promote" : "Promote",
      onConfirm: () => promote.mutate(),
    });
  return (
    <Group gap="xs">
      {user.may("WITHDRAW_SHARES") && (
        <Button size="xs" variant="default" loading={withdraw.isPending} onClick={askToWithdraw}>
          Withdraw
        </Button>
      )}
      {user.may("PUBLISH_MODELS") && (
        <Button size="xs" loading={promote.isPending} onClick={askToPromote}>
          Promote
        </Button>
      )}
    </Group>
  );
}
