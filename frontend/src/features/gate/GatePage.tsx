import { Alert, Box, Code, Tabs } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";

import { Page } from "../../ui";
import { DirectCallers } from "./DirectCallers";
import { usePolicy } from "./usePolicy";

const TABS = { "/gate": "Trail", "/gate/spending": "Spending", "/gate/keys": "Keys", "/gate/rules": "Rules" };

export function GatePage({
  tab,
  actions,
  children,
}: {
  tab: keyof typeof TABS;
  actions?: ReactNode;
  children: ReactNode;
}) {
  const navigate = useNavigate();
  const { error, rule_file_error } = usePolicy().data ?? {};
  return (
    <Page
      title="Gate"
      description="The model, tool, peer-agent and HTTP calls that leave through here are checked and signed."
      actions={actions}
    >
      {error && (
        <Alert color="yellow" icon={<IconAlertTriangle size={18} />} title="The changed configuration is not in force">
          Gate goes on with the one it had. <Code>{error}</Code>
        </Alert>
      )}
      {rule_file_error && (
        <Alert color="red" icon={<IconAlertTriangle size={18} />} title="Gate refuses this workspace's calls">
          Publish a mended version, since {rule_file_error}
        </Alert>
      )}
      <DirectCallers />
      <Tabs value={tab} onChange={(to) => void navigate(to ?? tab)}>
        <Tabs.List>
          {Object.entries(TABS).map(([path, label]) => (
            <Tabs.Tab key={path} value={path}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={tab}>
          <Box pt="lg">{children}</Box>
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
