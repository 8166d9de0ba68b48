import { Alert, Badge, Button, Group, Menu, Modal, Stack, Text } from "@mantine/core";
import { useDebouncedValue, useDisclosure } from "@mantine/hooks";
import {
  IconChevronDown,
  IconDownload,
  IconRefresh,
  IconShieldCheck,
  IconShieldQuestion,
  IconShieldX,
} from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { api, apiUrl, type Schemas } from "../../api/client";
import { Json, Loaded, plural } from "../../ui";

type Verdict = Schemas["Verdict"];

const BADGES: Record<Verdict["outcome"], [color: string, label: string]> = {
  matches: ["green", "Verified and replayed"],
  verified: ["green", "Verified"],
  erased: ["gray", "Verified, data erased"],
  other_build: ["yellow", "Not replayed: other version"],
  later_semantics: ["yellow", "Not replayed: newer version"],
  unknown_signer: ["red", "Unknown signer"],
  altered: ["red", "Record altered"],
  diverged: ["red", "Replay diverges"],
};

/** A running case is checked again once it has been still for this long. */
const STILL_MS = 600;

function Report({ verdict }: { verdict: Verdict }) {
  const [color, label] = BADGES[verdict.outcome];
  return (
    <Stack gap="sm">
      <Alert color={color} title={label}>
        {verdict.message}
      </Alert>
      {verdict.difference && (verdict.difference.recorded ?? verdict.difference.derived) != null && (
        <Group grow align="flex-start">
          <Json value={{ recorded: verdict.difference.recorded }} />
          <Json value={{ derived: verdict.difference.derived }} />
        </Group>
      )}
      {verdict.matches && (
        <Text size="sm">
          A fresh engine took the {plural(verdict.derived_links, "recorded input")} on the pinned models and derived the
          same {plural(verdict.entries, "entry", "entries")}. No model and no tool was called. Who acted, when, and what
          the models and tools answered is taken as it was recorded and signed.
        </Text>
      )}
      {verdict.signer && (
        <Text size="xs" c="dimmed" style={{ overflowWrap: "anywhere" }}>
          Signed by key {verdict.signer}. To check it elsewhere, export the record and run kirto-flow-replay on the
          file, with --keys and this server's /.well-known/jwks.json.
        </Text>
      )}
    </Stack>
  );
}

/** Whether the record verifies and replays, and the ways to take it away. */
export function Proof({ caseId, links, exports }: { caseId: string; links: number; exports?: ReactNode }) {
  const [checked] = useDebouncedValue(links, STILL_MS);
  const [opened, { open, close }] = useDisclosure();
  const replay = useQuery({
    queryKey: ["replay", caseId, checked],
    queryFn: ({ signal }) => api.post<Verdict>(`/cases/${caseId}/replay`, undefined, { signal }),
    enabled: checked > 0,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
  });
  // A check that failed leaves the verdict of an earlier one in the query, and that no longer stands.
  const verdict = replay.error ? undefined : replay.data;
  const [color, label] = verdict ? BADGES[verdict.outcome] : ["gray", replay.error ? "Not checked" : "Checking…"];
  const Shield = color === "red" ? IconShieldX : verdict && color !== "yellow" ? IconShieldCheck : IconShieldQuestion;
  return (
    <>
      <Badge color={color} size="lg" leftSection={<Shield size={15} aria-hidden />}>
        {label}
      </Badge>
      <Button
        variant="default"
        leftSection={<IconRefresh size={16} aria-hidden />}
        loading={opened && replay.isFetching}
        onClick={() => void replay.refetch().then(open)}
      >
        Replay
      </Button>
      <Menu position="bottom-end">
        <Menu.Target>
          <Button
            variant="default"
            leftSection={<IconDownload size={16} aria-hidden />}
            rightSection={<IconChevronDown size={14} aria-hidden />}
          >
            Export
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item component="a" href={apiUrl(`/cases/${caseId}/export`)} download>
            Signed record
          </Menu.Item>
          <Menu.Item component="a" href={apiUrl(`/cases/${caseId}/evidence`)} download>
            Evidence, with Gate's calls
          </Menu.Item>
          <Menu.Item component="a" href={apiUrl(`/cases/${caseId}/evidence/page`)} target="_blank">
            Evidence as a printable page
          </Menu.Item>
          {exports}
        </Menu.Dropdown>
      </Menu>
      <Modal opened={opened} onClose={close} title="Replay" size="lg">
        <Loaded query={replay}>{(verdict) => <Report verdict={verdict} />}</Loaded>
      </Modal>
    </>
  );
}
