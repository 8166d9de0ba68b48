import { Button } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";

import { apiUrl, type Query, send } from "../../api/client";
import { useAction } from "../../api/queries";
import { download } from "../../ui";

/** All that matches. A workbook is fetched first, since it is refused when there are too many rows. */
export function Export({ path, name, query }: { path: string; name: string; query: Query }) {
  const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const workbook = useAction(async () => {
    const response = await send("GET", `${path}.xlsx`, undefined, { query: { zone, ...query } });
    download(`${name}.xlsx`, await response.blob());
  });
  const look = { variant: "default", leftSection: <IconDownload size={16} aria-hidden /> };
  return (
    <>
      <Button {...look} loading={workbook.isPending} onClick={() => workbook.mutate()}>
        Export for Excel
      </Button>
      <Button {...look} component="a" href={apiUrl(`${path}.csv`, query)} download>
        Export CSV
      </Button>
    </>
  );
}
