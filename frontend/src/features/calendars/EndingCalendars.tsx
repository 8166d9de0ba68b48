import { Alert, Anchor } from "@mantine/core";
import { IconCalendar } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";

export function EndingCalendars() {
  const ending = useGet<Page<Schemas["EndingCalendar"]>>("models", "/calendars/ending").data?.results ?? [];
  return ending.map(({ name, model, warning }) => (
    <Alert key={name} color="yellow" icon={<IconCalendar size={18} />} py="sm" title="Holidays are running out">
      {warning}{" "}
      <Anchor component={Link} to={`/models/${model}`} inherit underline="always">
        Open {name}
      </Anchor>
    </Alert>
  ));
}
