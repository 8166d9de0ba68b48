import { Button } from "@mantine/core";
import { IconChecks } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { useList } from "../../api/queries";
import { Empty, ListStates, Page, Section, TabLinks, useUrlState } from "../../ui";
import { Row } from "./Row";

export default function Proposals() {
  const closed = useUrlState()[0].view === "closed";
  const list = useList<Schemas["ProposalRow"]>("proposals", "/proposals", { view: closed ? "closed" : "waiting" });
  const tabs = [
    { to: "/proposals", label: "Waiting", current: !closed },
    { to: "/proposals?view=closed", label: "Closed", current: closed },
  ];
  const back = (
    <Button component={Link} to="/models" variant="default">
      Models
    </Button>
  );
  return (
    <Page title="Proposals" description="Changes to what runs, and who signed them off." actions={back}>
      <TabLinks label="Proposals shown" tabs={tabs} />
      <Section flush>
        <ListStates list={list} empty={<Empty icon={IconChecks} title={closed ? "None yet" : "Nothing is waiting"} />}>
          {list.rows.map((each) => (
            <Row key={each.id} proposal={each} />
          ))}
        </ListStates>
      </Section>
    </Page>
  );
}
