import { ActionIcon, Anchor, Button, Group, Menu, Text, Title } from "@mantine/core";
import { IconDots } from "@tabler/icons-react";
import { Link, useNavigate } from "react-router";

import { api } from "../../api/client";
import { showError, useAction } from "../../api/queries";
import { useUser } from "../../api/session";
import { confirm, diagramAsSvg, download, TabLinks } from "../../ui";
import { DIAGRAMS } from "../diagrams";
import { type Draft, type Focus, keyOf, type Model, useLibrary } from "../editing";
import classes from "./ModelPage.module.css";
import { OnShare } from "./OnShare";
import { ProblemsButton } from "./ProblemsButton";
import { useRetire } from "./Retire";
import { SavingState } from "./SavingState";
import { Standing } from "./Standing";

type Props = { draft: Draft; view: string; onPublish: () => void; onPick: (focus: Focus) => void };

function More({ draft: { model, content, discard } }: { draft: Draft }) {
  const navigate = useNavigate();
  const edits = useUser().can("modeler");
  async function duplicate() {
    const name = `${model.name} copy`;
    const made = await api.post<Model>("/models", { type: model.type, name, content });
    return made.defines.length
      ? api.post<Model>(`/models/${made.id}/own-ids`, { revision: made.revision, name })
      : made;
  }
  const copy = useAction(duplicate, {
    refresh: ["models"],
    done: "This is the copy, which has an id of its own.",
    onSuccess: (made) => void navigate(`/models/${made.id}`),
  });
  const retire = useRetire();
  // The page's own copy of the model follows only its saves.
  const live = useLibrary().data?.results.find(({ id }) => id === model.id)?.live ?? [];
  const remove = useAction(() => api.delete(`/models/${model.id}`), {
    done: "The draft is deleted",
    onSuccess: () => {
      discard();
      void navigate("/models");
    },
  });
  function downloadSvg() {
    const svg = diagramAsSvg(document.querySelector("main")!);
    if (svg) download(`${model.filename}.svg`, svg, "image/svg+xml");
    else showError("Open the diagram first.");
  }
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ActionIcon variant="default" size="input-xs" aria-label="More actions">
          <IconDots size={16} aria-hidden />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item onClick={() => download(model.filename, content)}>
          Download {model.type.endsWith("mn") ? "XML" : model.type === "gate" ? "YAML" : "JSON"}
        </Menu.Item>
        {model.type.endsWith("mn") && <Menu.Item onClick={downloadSvg}>Download SVG</Menu.Item>}
        {edits && <Menu.Item onClick={() => copy.mutate()}>Duplicate</Menu.Item>}
        {edits && live.length > 0 && (
          <Menu.Item color="red" onClick={() => retire(model.name, live, () => void navigate("/models"))}>
            Retire…
          </Menu.Item>
        )}
        {edits && !model.version && (
          <Menu.Item
            color="red"
            onClick={() =>
              confirm({
                title: `Delete ${model.name}?`,
                consequence: "The draft and its scenarios are deleted for good.",
                action: "Delete",
                onConfirm: () => remove.mutate(),
              })
            }
          >
            Delete…
          </Menu.Item>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}

export function Toolbar({ draft, view, onPublish, onPick }: Props) {
  const { model, saving } = draft;
  const user = useUser();
  const runs = model.type in DIAGRAMS;
  const views = {
    design: "Design",
    ...(runs && user.can("modeler") && { play: "Play" }),
    ...(runs && { recorded: "Recorded cases" }),
    versions: "Versions",
  };
  const publishable = model.changed || model.others_changed || model.replaced || model.retired;
  return (
    <div className={classes.toolbar}>
      <Group gap="xs" wrap="nowrap" miw={0}>
        <Anchor component={Link} to="/models" size="sm" c="dimmed">
          Models
        </Anchor>
        <Text c="dimmed" aria-hidden>
          /
        </Text>
        <Title order={1} size="h3" lineClamp={1}>
          {model.name}
        </Title>
        <Standing model={model} />
        <OnShare model={model.id} />
      </Group>
      <TabLinks
        label="View"
        tabs={Object.entries(views).map(([name, label]) => ({
          to: name === "design" ? "?" : `?view=${name}`,
          label,
          current: name === view,
        }))}
      />
      <Group gap="xs" wrap="nowrap" justify="flex-end">
        {user.can("modeler") && <SavingState draft={draft} editing={view === "design"} />}
        <ProblemsButton model={model} onPick={onPick} />
        <More draft={draft} />
        {runs && model.version && !model.retired && user.can("modeler", "operator") && (
          <Button size="xs" variant="default" component={Link} to={`/start/${encodeURIComponent(keyOf(model) ?? "")}`}>
            Start a case
          </Button>
        )}
        {user.can("modeler") && (
          <Button size="xs" disabled={!publishable && saving.state === "saved"} onClick={onPublish}>
            {user.signOff ? "Propose" : "Publish"}
          </Button>
        )}
      </Group>
    </div>
  );
}
