import { Anchor, Group, Stack, Text } from "@mantine/core";
import { Suspense } from "react";
import { Link } from "react-router";

import { useGet } from "../../api/queries";
import { Loaded, Loading, RecallLink, Section } from "../../ui";
import { DIAGRAMS } from "../diagrams";
import { TableChanges } from "../dmn";
import { TYPES } from "../editing";
import { Difference } from "../models";
import { ExactChanges } from "./ExactChanges";
import classes from "./Proposal.module.css";
import type { Proposal, ProposedFile } from "./types";

function useContent(proposal: number, hash: string | null) {
  return useGet<{ content: string }>("proposed files", hash && `/proposals/${proposal}/files/${hash}`);
}

function Compared({ file, before, after }: { file: ProposedFile; before: string | null; after: string }) {
  const Diagram = DIAGRAMS[file.type];
  const drawn = Diagram !== undefined || file.type === "dmn";
  return (
    <Stack gap="xs">
      {file.type === "dmn" && <TableChanges before={before} after={after} />}
      {Diagram && before === null && (
        <div className={classes.diagram}>
          <Diagram xml={after} />
        </div>
      )}
      {(before !== null || !drawn) && (
        <Difference
          type={file.type}
          before={{ label: `Version ${file.before_version}`, content: before ?? "" }}
          after={{ label: "Proposed", content: after }}
          stacked
          withoutRules
        />
      )}
      <ExactChanges before={before ?? ""} after={after} />
    </Stack>
  );
}

function FileChange({ proposal, file, published }: { proposal: number; file: ProposedFile; published: boolean }) {
  const [before, after] = [useContent(proposal, file.before), useContent(proposal, file.hash)];
  const standing = file.before ? `compared with version ${file.before_version}` : "new";
  const [main] = file.defines;
  const open = (
    <Group gap="md">
      {published && main && (
        <RecallLink of={{ kind: main.kind, key: main.key, hash: file.hash }}>Recall its cases</RecallLink>
      )}
      {file.model && (
        <Anchor component={Link} to={`/models/${file.model}`} size="xs" underline="always">
          Open the model
        </Anchor>
      )}
    </Group>
  );
  return (
    <Section
      title={`Changes to ${file.title}`}
      note={`${TYPES[file.type].noun} in ${file.name}, ${standing}`}
      actions={open}
    >
      <Suspense fallback={<Loading />}>
        <Loaded query={after}>
          {({ content }) =>
            file.before ? (
              <Loaded query={before}>{(old) => <Compared file={file} before={old.content} after={content} />}</Loaded>
            ) : (
              <Compared file={file} before={null} after={content} />
            )
          }
        </Loaded>
      </Suspense>
    </Section>
  );
}

export function Changes({ proposal: { id, summary, deployment } }: { proposal: Proposal }) {
  const { act, files, retires, replaces } = summary;
  return (
    <>
      {files.map(
        (file) =>
          file.changed && (
            <FileChange key={file.name + file.hash} proposal={id} file={file} published={deployment !== null} />
          ),
      )}
      {act?.after && (
        <Section title="Changes">
          <Difference
            type="connection"
            before={{ label: "Now", content: act.before ?? "" }}
            after={{ label: "Proposed", content: act.after }}
          />
        </Section>
      )}
      {(retires.length > 0 || replaces.length > 0) && (
        <Section title="No longer used by new cases" note="Running cases keep the versions that they have.">
          {retires.map(({ kind, key, name }) => (
            <Text key={kind + key} size="sm">
              The {kind} <b>{name}</b> is retired.
            </Text>
          ))}
          {replaces.map((name) => (
            <Text key={name} size="sm">
              These files take their ids from <b>{name}</b>.
            </Text>
          ))}
        </Section>
      )}
    </>
  );
}
