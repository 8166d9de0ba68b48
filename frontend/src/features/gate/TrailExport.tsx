import { Anchor, Button, Code, Group, Modal, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconDownload } from "@tabler/icons-react";

import { apiUrl } from "../../api/client";

export function TrailExport() {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <Button variant="default" leftSection={<IconDownload size={16} />} onClick={open}>
        Export
      </Button>
      <Modal opened={opened} onClose={close} title="Export the trail" size="lg">
        <Stack gap="sm">
          <Text size="sm">
            The export does not follow the filters. It has every record that you may see, so that its signature can show
            that none was left out.
          </Text>
          <Text size="sm">
            Anyone can verify it offline, with this server&apos;s{" "}
            <Anchor href="/.well-known/jwks.json" download="jwks.json" underline="always" inherit>
              public keys
            </Anchor>
            :
          </Text>
          <Code block style={{ whiteSpace: "pre-wrap" }}>
            kirto-gate audit verify gate-trail.jsonl --keys jwks.json
          </Code>
          <Group justify="flex-end">
            <Button component="a" href={apiUrl("/gate/trail/export")} download>
              Download the trail
            </Button>
          </Group>
        </Stack>
      </Modal>
    </>
  );
}
