import { Alert, Button, Group } from "@mantine/core";
import { IconKey } from "@tabler/icons-react";
import { Link } from "react-router";

import { useSession, useUser } from "../../api/session";

/** A sign-in link works once, so whoever came by one needs another way in next time. */
export function PasswordOffer() {
  const user = useUser();
  if (!useSession().data?.by_link || user.sso) return null;
  return (
    <Alert role="note" icon={<IconKey size={18} />} py="xs" styles={{ wrapper: { alignItems: "center" } }}>
      <Group justify="space-between" gap="xs">
        You signed in with a link, which works only once.
        <Button component={Link} to="/account" size="xs" variant="default">
          {user.has_password ? "Set a new password" : "Set a password"}
        </Button>
      </Group>
    </Alert>
  );
}
