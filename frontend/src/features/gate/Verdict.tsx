import { Anchor, Badge, Group, Text, Tooltip } from "@mantine/core";
import { IconShieldCheck, IconShieldX } from "@tabler/icons-react";
import { Link } from "react-router";

import { ApiError, type Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { kindName, READERS, sentence, stateLook } from "./calls";

/** What Gate made of one of a case's calls. */
export function Verdict({ trailId }: { trailId: string }) {
  const user = useUser();
  // Not the topic "gate": a verdict does not change, and a long conversation shows many.
  const { data, error } = useGet<Schemas["GateVerdict"]>(
    "gate-verdict",
    `/gate/trail/${encodeURIComponent(trailId)}/verdict`,
  );
  if (error) {
    return (
      <Text span size="xs" c="dimmed" title={`Trail id ${trailId}`}>
        {error instanceof ApiError && error.status === 404
          ? "Not on this Gate's trail"
          : "Gate's verdict could not be loaded"}
      </Text>
    );
  }
  if (!data) return null;

  const { label, color } = stateLook(data.verdict);
  const Shield = data.reason ? IconShieldX : IconShieldCheck;
  const rewritten = data.rewritten.length > 0 && `${data.rewritten.map(kindName).join(", ")} rewritten`;
  const why = [data.rule, ...data.controls, rewritten].filter(Boolean).join(" · ");
  const badge = (
    <Badge component="span" color={color} leftSection={<Shield size={13} aria-hidden />} style={{ cursor: "inherit" }}>
      Gate: {label.toLowerCase()}
    </Badge>
  );
  return (
    <Group component="span" display="inline-flex" gap={6} data-testid="gate-verdict">
      <Tooltip label={sentence(data.message || "Gate let this call leave, and signed its record")}>
        {user.can(...READERS) ? (
          <Anchor
            component={Link}
            to={`/gate?call=${encodeURIComponent(trailId)}`}
            display="inline-flex"
            underline="never"
          >
            {badge}
          </Anchor>
        ) : (
          badge
        )}
      </Tooltip>
      {why && (
        <Text span size="xs" c="dimmed">
          {why}
        </Text>
      )}
    </Group>
  );
}

export default Verdict;
