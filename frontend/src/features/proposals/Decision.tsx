import { Alert, Anchor, Button, Group, Stack, Text, Textarea } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { useUser } from "../../api/session";
import { confirm, Section } from "../../ui";
import type { Proposal } from "./types";

const OUTCOMES: Record<string, string> = {
  approved: "It was signed off and published.",
  emergency: "It is live with no sign-off, and stays flagged until another modeler has reviewed it.",
  reviewed: "It was published in an emergency, and has been reviewed.",
  rejected: "It was rejected. Nothing was published.",
  withdrawn: "It was withdrawn. Nothing was published.",
  void: "It is void, since a sign-off holds only for these exact files on what was live when they were proposed.",
};

export function Decision({ proposal }: { proposal: Proposal }) {
  const { id, status, barred, held_back, findings } = proposal;
  const [user, navigate] = [useUser(), useNavigate()];
  const [text, setText] = useState("");
  const [urgent, setUrgent] = useState(false);
  const act = useAction(
    (verb: string) => api.post(`/proposals/${id}/${verb}`, verb === "emergency" ? { reason: text } : { comment: text }),
    { refresh: ["proposals", "models"], quiet: true, onSuccess: () => setText("") },
  );
  const again = useAction(() => api.post<Proposal>(`/proposals/${id}/again`), {
    refresh: ["proposals"],
    onSuccess: (made) => void navigate(`/proposals/${made.id}`),
  });
  const open = status === "open";
  const [isAuthor, written] = [proposal.authors.includes(user.username), text.trim() !== ""];
  const running = findings.some((each) => each.running);
  const emergency = open && urgent;
  const does = (verb: string) => ({
    loading: act.isPending && act.variables === verb,
    onClick: () => act.mutate(verb),
  });
  const withdraw = () =>
    confirm({
      title: "Withdraw the proposal?",
      consequence: "Nobody can then approve it. The drafts stay as they are.",
      action: "Withdraw",
      onConfirm: () => act.mutate("withdraw"),
    });
  const standing = !open
    ? OUTCOMES[status]
    : user.may("SIGN_OFF")
      ? (barred ?? "Approving puts these exact changes into effect, and your name on the signed record.")
      : "It waits for a modeler who is not one of its authors.";

  return (
    <Section title="Sign-off">
      <Stack gap="sm">
        <Text size="sm">{standing}</Text>
        {held_back && <Alert color="yellow">{held_back}</Alert>}
        {user.may("COMMENT_ON_PROPOSALS") && (
          <Textarea
            aria-label={emergency ? "Reason" : "Comment"}
            placeholder={emergency ? "Why it cannot wait" : "Comment"}
            autosize
            minRows={2}
            maxLength={4000}
            value={text}
            onChange={(event) => setText(event.currentTarget.value)}
          />
        )}
        {act.error && <Alert color="red">{act.error.message}</Alert>}
        {emergency && (
          <Button color="red" disabled={!written} {...does("emergency")}>
            Publish with no sign-off
          </Button>
        )}
        {open && !barred && !urgent && (
          <Button disabled={running || held_back !== null} {...does("approve")}>
            {running ? "Gathering the evidence…" : "Approve and publish"}
          </Button>
        )}
        {status === "emergency" && !barred && <Button {...does("review")}>Mark as reviewed</Button>}
        {status === "void" && isAuthor && !proposal.summary.act && user.may("PUBLISH_MODELS") && (
          <Button loading={again.isPending} onClick={() => again.mutate()}>
            Propose again
          </Button>
        )}
        {user.may("COMMENT_ON_PROPOSALS") && !emergency && (
          <Group gap="xs" grow>
            <Button variant="default" disabled={!written} {...does("comments")}>
              Comment
            </Button>
            {open && !barred && (
              <Button variant="default" {...does("reject")}>
                Reject
              </Button>
            )}
            {open && isAuthor && user.may("WITHDRAW_PROPOSALS") && (
              <Button variant="default" onClick={withdraw}>
                Withdraw
              </Button>
            )}
          </Group>
        )}
        {open && user.may("PUBLISH_IN_EMERGENCY") && (
          <Anchor component="button" size="xs" ta="left" onClick={() => setUrgent(!urgent)}>
            {urgent ? "It can wait for a sign-off" : "Publish in an emergency…"}
          </Anchor>
        )}
      </Stack>
    </Section>
  );
}
