import { useParams } from "react-router";

import { useUser } from "../../api/session";
import { NotFound, Page, TabLinks } from "../../ui";
import { Changes } from "./Changes";
import { Environment } from "./Environment";
import { Groups } from "./Groups";
import { Offers } from "./Offers";
import { Secrets } from "./Secrets";
import { Subscriptions } from "./Subscriptions";
import { Tokens } from "./Tokens";
import { Users } from "./Users";
import { Workspaces } from "./Workspaces";

const SECTIONS = [
  { name: "users", label: "Users", content: <Users /> },
  { name: "groups", label: "Groups", content: <Groups /> },
  { name: "tokens", label: "API tokens", content: <Tokens everyones /> },
  { name: "secrets", label: "Secrets", content: <Secrets /> },
  { name: "environment", label: "Environment", content: <Environment /> },
  { name: "subscriptions", label: "Subscriptions", content: <Subscriptions /> },
  { name: "offers", label: "Offers", content: <Offers /> },
  { name: "workspaces", label: "Workspaces", content: <Workspaces /> },
  { name: "record", label: "Record", content: <Changes /> },
];

export default function Admin() {
  const { section = "users" } = useParams();
  const user = useUser();
  const admin = user.may("MANAGE_PEOPLE");
  const hidden = {
    offers: user.workspaces.length < 2 && user.may("MANAGE_INSTALLATION"),
    subscriptions: !user.may("MANAGE_SUBSCRIPTIONS"),
    workspaces: !user.may("MANAGE_INSTALLATION"),
  } as Record<string, boolean>;
  const sections = SECTIONS.filter(({ name }) => !hidden[name]);
  const current = sections.find(({ name }) => name === section);
  if (!current) return <NotFound />;
  return (
    <Page
      title="Admin"
      description={
        admin ? "Every change here goes on a signed record." : "You can read these settings, but not change them."
      }
    >
      <TabLinks
        label="Admin sections"
        tabs={sections.map(({ name, label }) => ({ label, to: `/admin/${name}`, current: name === section }))}
      />
      {current.content}
    </Page>
  );
}
