import { Button, Menu } from "@mantine/core";
import { IconChevronDown, IconDownload, IconListCheck, IconPencil } from "@tabler/icons-react";
import { Link } from "react-router";

import { apiUrl } from "../../api/client";
import { useUser } from "../../app/session";
import { humanize } from "../../ui";
import { isPlan, useOpenAsDraft, usePlan } from "./plan";

export function ExportMenu({ id, planned }: { id: string; planned: boolean }) {
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button variant="default" rightSection={<IconChevronDown size={14} aria-hidden />}>
          Export as MPLP
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {(planned ? ["context", "plan", "confirm", "trace"] : ["context", "trace"]).map((name) => (
          <Menu.Item
            key={name}
            component="a"
            href={apiUrl(`/cases/${id}/mplp/${name}`)}
            download
            leftSection={<IconDownload size={15} aria-hidden />}
          >
            {humanize(name)}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

export function DraftButton({ id }: { id: string }) {
  const opening = useOpenAsDraft(id);
  return (
    useUser().can("modeler") && (
      <Button
        variant="default"
        leftSection={<IconPencil size={16} aria-hidden />}
        loading={opening.isPending}
        onClick={() => opening.mutate()}
      >
        Open as a draft
      </Button>
    )
  );
}

function ForPlan({ id }: { id: string }) {
  return (
    <>
      <Button
        component={Link}
        to={`/plans/${id}`}
        variant="default"
        leftSection={<IconListCheck size={16} aria-hidden />}
      >
        Show the plan
      </Button>
      <ExportMenu id={id} planned={!!usePlan(id).data?.round} />
    </>
  );
}

/** For the header of any case. */
export function PlanMenu({ of }: { of: { id: string; definition: string; erased_at?: string | null } }) {
  if (of.erased_at) return null;
  return isPlan(of) ? <ForPlan id={of.id} /> : <ExportMenu id={of.id} planned={false} />;
}
