import type { Case } from "../../api/types";
import { CaseStatus, Page, Section, Time } from "../../ui";

function inWords(of: Case): string | null {
  if (of.status !== "running") return null;
  if (of.state === "incident") return "It has met a problem, and waits for an operator. You need not start it again.";
  return of.state === "suspended" ? "An operator has paused it." : "It is under way.";
}

/** All that the starter sees of a case whose participants see only their tasks. */
export function StatusOnly({ of }: { of: Case }) {
  const standing = inWords(of);
  return (
    <Page
      title={`${of.name || of.definition} · ${of.business_key ?? of.id.slice(0, 8)}`}
      description="You see only its status. Any task for you appears in your inbox."
      actions={<CaseStatus row={of} />}
      width={680}
    >
      <Section>
        You started it <Time value={of.started_at} />
        {of.ended_at && (
          <>
            , and it ended <Time value={of.ended_at} />
          </>
        )}
        .{standing && ` ${standing}`}
      </Section>
    </Page>
  );
}
