import { Button, Menu } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";

import { apiUrl } from "../../api/client";
import type { Scope } from "./figures";

const FORMATS = { xes: "XES", jsonocel: "OCEL 2.0" };

export function EventLog({ scope: { definition, days, version } }: { scope: Scope }) {
  return (
    <Menu position="bottom-end" shadow="md">
      <Menu.Target>
        <Button variant="default" leftSection={<IconDownload size={16} aria-hidden />}>
          Event log
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {Object.entries(FORMATS).map(([suffix, name]) => (
          <Menu.Item
            key={suffix}
            component="a"
            href={apiUrl(`/insights/${encodeURIComponent(definition)}/log.${suffix}`, { days, version })}
            download
          >
            {name}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
