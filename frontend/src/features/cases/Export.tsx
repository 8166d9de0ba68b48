import { Button } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";

import { apiUrl, type Query, send } from "../../api/client";
import { useAction } from "../../api/queries";
import { download } from "../../ui";

/** Every case that matches. A workbook is fetched first, since it is refused when there are too many. */
export function Export({ query }: { query: Query }) {
  const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const workbook = useAction(async () => {
    const response = await send("GET", "/cases.xlsx", undefined, { query: { ...query, zone } });
    download("cases.xlsx", await response.blob());
  });
  const look = { variant: "default", leftSection: <IconDownload size={16} aria-hidden /> };
  return (
    <>
      <Button {...look} loading={workbook.isPending} onClick={() => workbook.mutate()}>
        Export for Excel
      </Button>
      <Button {...look} component="a" href={apiUrl("/cases.csv", query)} download>
        Export CSV
      </Button>
    </>
  );
}
