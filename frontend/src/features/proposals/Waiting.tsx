import { useUser } from "../../api/session";
import { Section } from "../../ui";
import { useWaitingProposals } from "../models";
import { Row } from "./Row";

/** For the home page: what this person could sign off, and every emergency that nobody has reviewed. */
export function WaitingProposals() {
  const user = useUser();
  const waiting = useWaitingProposals().filter(
    ({ status, authors }) => status === "emergency" || (user.may("SIGN_OFF") && !authors.includes(user.username)),
  );
  if (!waiting.length) return null;
  return (
    <Section title="Changes that need a second person" flush>
      {waiting.map((each) => (
        <Row key={each.id} proposal={each} />
      ))}
    </Section>
  );
}
