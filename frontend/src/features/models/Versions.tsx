import { Anchor, Box, Button, Group, NativeSelect, NavLink, Text } from "@mantine/core";
import { Suspense } from "react";
import { Link } from "react-router";

import { confirm, Empty, Loaded, Loading, RecallLink, Time, useUrlState } from "../../ui";
import type { Draft } from "../editing";
import { Difference } from "./Difference";
import { EDITORS } from "./editors";
import classes from "./ModelPage.module.css";
import { useVersionContent, useVersions, type Version } from "./versions";

type Props = { draft: Draft; onRestore?: (content: string) => void };

const DRAFT = "draft";

function History({ draft: { model, content }, onRestore, versions }: Props & { versions: Version[] }) {
  // Each id that a file has had counts its versions from 1.
  const numberOf = ({ key, version }: Version) => (key === versions[0]!.key ? String(version) : `${version} of ${key}`);
  const [url, setUrl] = useUrlState();
  const chosen = versions.find((each) => numberOf(each) === url.version) ?? versions[0]!;
  const other = versions.find((each) => numberOf(each) === url.against);
  const own = useVersionContent(model.id, chosen);
  const theirs = useVersionContent(model.id, other).data?.content;
  const Editor = EDITORS[model.type];
  const choices = [
    { value: "", label: "View on its own" },
    { value: DRAFT, label: "Compare with the draft" },
    ...versions
      .filter((each) => each !== chosen)
      .map((each) => ({ value: numberOf(each), label: `Compare with version ${numberOf(each)}` })),
  ];

  function restore(text: string) {
    const consequence = `The draft becomes a copy of version ${chosen.version}${model.changed ? ", in place of its unpublished changes" : ""}. Nothing is published until you publish it.`;
    confirm({
      title: `Restore version ${chosen.version}?`,
      consequence,
      action: "Restore",
      onConfirm: () => onRestore?.(text),
    });
  }

  function shown(text: string) {
    const side = { label: `Version ${chosen.version}`, content: text };
    const against =
      url.against === DRAFT
        ? { label: "The draft", content }
        : other && theirs !== undefined
          ? { label: `Version ${other.version}`, content: theirs }
          : null;
    if (!against) {
      return (
        <Suspense fallback={<Loading />}>
          <Editor
            key={chosen.hash}
            content={text}
            onChange={() => undefined}
            readOnly
            modelId={model.type === "gate" ? model.id : undefined}
          />
        </Suspense>
      );
    }
    const [before, after] =
      other && versions.indexOf(other) > versions.indexOf(chosen) ? [against, side] : [side, against];
    return (
      <Box p="md" h="100%" tabIndex={0} style={{ overflowY: "auto" }}>
        <Difference type={model.type} before={before} after={after} />
      </Box>
    );
  }

  return (
    <div className={classes.versions}>
      <nav aria-label="Versions">
        {versions.map((version) => (
          <NavLink
            key={version.published_at}
            component="button"
            active={version === chosen}
            label={`Version ${numberOf(version)}`}
            description={
              <>
                {version.tried && <div>{version.tried === "running" ? "Being tried" : "Tried and withdrawn"}</div>}
                {version.note && <div>{version.note}</div>}
                <Time value={version.published_at} /> by {version.published_by}
              </>
            }
            onClick={() => setUrl({ version: numberOf(version), against: null })}
          />
        ))}
      </nav>
      <Group justify="space-between" px="md" py={8}>
        <Text fw={600}>Version {numberOf(chosen)}</Text>
        <Group gap="xs">
          {chosen.proposal && (
            <Anchor component={Link} to={`/proposals/${chosen.proposal}`} size="xs" underline="always">
              Proposal {chosen.proposal}
            </Anchor>
          )}
          <RecallLink of={{ kind: chosen.kind, key: chosen.key, version: chosen.version }}>
            Recall the cases that it touched
          </RecallLink>
          <NativeSelect
            size="xs"
            aria-label="Compare"
            data={choices}
            value={url.against ?? ""}
            onChange={(event) => setUrl({ against: event.currentTarget.value })}
          />
          {onRestore && (
            <Button size="xs" variant="default" disabled={!own.data} onClick={() => restore(own.data!.content)}>
              Restore to the draft
            </Button>
          )}
        </Group>
      </Group>
      <div>
        <Loaded query={own}>{(version) => shown(version.content)}</Loaded>
      </div>
    </div>
  );
}

export function Versions(props: Props) {
  return (
    <Loaded query={useVersions(props.draft.model.id)}>
      {({ results }) =>
        results.length ? (
          <History {...props} versions={results} />
        ) : (
          <Empty title="Not published yet">Each publication is kept here, to view, compare and restore.</Empty>
        )
      }
    </Loaded>
  );
}
