import { Button, Tooltip } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useLocation } from "react-router";

import { apiUrl } from "../../api/client";
import { useUser } from "../../api/session";
import { Page, TabLinks } from "../../ui";
import { CallsStopped, useStopSwitches } from "./stopSwitch";

export function OperatePage({
  title,
  description,
  children,
}: {
  title: string;
  description: string;
  children: ReactNode;
}) {
  const { pathname } = useLocation();
  const operates = useUser().can("operator");
  const tabs = [
    { to: "/incidents", label: "Incidents" },
    { to: "/incidents/holds", label: "Stop switches", count: useStopSwitches().rows.length },
    ...(operates ? [{ to: "/incidents/migration", label: "Migration" }] : []),
    { to: "/incidents/bulk", label: "Bulk actions" },
    { to: "/incidents/deliveries", label: "Deliveries" },
  ];
  const checkpoint = (
    <Tooltip
      multiline
      w={280}
      label="A signed list of every record's head. Kept elsewhere, it later shows a case that was deleted or rolled back."
    >
      <Button
        component="a"
        href={apiUrl("/checkpoint")}
        download
        variant="default"
        leftSection={<IconDownload size={16} />}
      >
        Download a checkpoint
      </Button>
    </Tooltip>
  );
  return (
    <Page title={title} description={description} actions={checkpoint}>
      <TabLinks label="Operating" tabs={tabs.map((tab) => ({ ...tab, current: tab.to === pathname }))} />
      <CallsStopped />
      {children}
    </Page>
  );
}
