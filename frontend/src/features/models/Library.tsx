import "@mantine/dropzone/styles.css";

import { Anchor, Button, FileButton, Group, Menu, Table, Text, ThemeIcon } from "@mantine/core";
import { Dropzone } from "@mantine/dropzone";
import { IconChevronDown, IconPlus, IconUpload } from "@tabler/icons-react";
import { useRef, useState } from "react";
import { Link, useNavigate } from "react-router";

import { api, apiUrl, type Page as Listing } from "../../api/client";
import { useAction } from "../../api/queries";
import { useUser } from "../../api/session";
import { Empty, ListTable, Loaded, Page, SearchInput, Section, TabLinks, Time, useUrlState } from "../../ui";
import { keyOf, type Model, type ModelType, TYPES, useLibrary } from "../editing";
import { ImportReport, type Report } from "./ImportReport";
import { NewModel } from "./NewModel";
import { ProposalsButton } from "./ProposalLinks";
import { FormerIds } from "./Retire";
import { Standing } from "./Standing";

const ORDER = Object.keys(TYPES) as ModelType[];

function formOf(files: File[], convert = false) {
  const body = new FormData();
  for (const file of files) body.append("files", file);
  if (convert) body.append("convert", "true");
  return body;
}

function Row({ model }: { model: Model }) {
  const { icon: Icon, color, noun } = TYPES[model.type];
  return (
    <Table.Tr>
      <Table.Td>
        <Group gap="sm" wrap="nowrap">
          <ThemeIcon variant="light" color={color} size={30}>
            <Icon size={17} aria-hidden />
          </ThemeIcon>
          <div style={{ overflowWrap: "anywhere" }}>
            <Anchor component={Link} to={`/models/${model.id}`} size="sm" fw={560} c="inherit">
              {model.name}
            </Anchor>
            <Text size="xs" c="dimmed">
              {noun} · {keyOf(model) ?? model.filename}
            </Text>
            <FormerIds model={model} />
          </div>
        </Group>
      </Table.Td>
      <Table.Td>
        <Standing model={model} />
      </Table.Td>
      <Table.Td c="dimmed" ta="right">
        <Time value={model.updated_at} />
        {!model.updated_by.startsWith("(") && ` by ${model.updated_by}`}
      </Table.Td>
    </Table.Tr>
  );
}

export default function Library() {
  const library = useLibrary();
  const navigate = useNavigate();
  const edits = useUser().can("modeler");
  const [{ type, search = "", new: creating }, setUrl] = useUrlState();
  const [pending, setPending] = useState<{ files: File[]; report: Report } | null>(null);
  const add = useAction(
    ({ files, convert }: { files: File[]; convert: boolean }) =>
      api.post<Listing<Model>>("/models/import", formOf(files, convert)),
    {
      refresh: ["models"],
      done: "Imported as a draft",
      onSuccess: ({ results }) => {
        setPending(null);
        if (results.length === 1) void navigate(`/models/${results[0]!.id}`);
      },
    },
  );
  const upload = useAction(
    async (files: File[]) => {
      const { results } = await api.post<Listing<Report[number]>>("/models/conversion", formOf(files));
      return { files, report: results };
    },
    {
      onSuccess: ({ files, report }) =>
        report.some((file) => file.rewritten || file.left.length)
          ? setPending({ files, report })
          : add.mutate({ files, convert: false }),
    },
  );
  const resetPicker = useRef<() => void>(null);

  const actions = edits && (
    <>
      <FileButton
        multiple
        resetRef={resetPicker}
        onChange={(files) => {
          if (files.length) upload.mutate(files);
          resetPicker.current?.();
        }}
        inputProps={{ "aria-label": "Files to import" }}
      >
        {(props) => (
          <Button
            {...props}
            variant="default"
            loading={upload.isPending || add.isPending}
            leftSection={<IconUpload size={16} aria-hidden />}
          >
            Import
          </Button>
        )}
      </FileButton>
      <Menu position="bottom-end">
        <Menu.Target>
          <Button
            leftSection={<IconPlus size={16} aria-hidden />}
            rightSection={<IconChevronDown size={14} aria-hidden />}
          >
            New
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {ORDER.map((each) => {
            const { icon: Icon, noun, about } = TYPES[each];
            return (
              <Menu.Item key={each} leftSection={<Icon size={17} aria-hidden />} onClick={() => setUrl({ new: each })}>
                {noun}
                <Text size="xs" c="dimmed">
                  {about}
                </Text>
              </Menu.Item>
            );
          })}
        </Menu.Dropdown>
      </Menu>
    </>
  );

  const found = (library.data?.results ?? []).filter((model) =>
    [model.name, model.filename, ...model.defines.flat(), ...model.live.map(({ key }) => key)]
      .join(" ")
      .toLowerCase()
      .includes(search.toLowerCase()),
  );
  const shown = found
    .filter((model) => !type || model.type === type)
    .sort((a, b) => ORDER.indexOf(a.type) - ORDER.indexOf(b.type));
  const tab = (each: ModelType | undefined) => ({
    to: `/models?${new URLSearchParams({ ...(each && { type: each }), ...(search && { search }) })}`,
    label: each ? TYPES[each].plural : "All",
    current: type === each,
    count: found.filter((model) => !each || model.type === each).length,
  });

  return (
    <Page
      title="Models"
      actions={
        <>
          <ProposalsButton />
          {actions}
        </>
      }
    >
      <Group justify="space-between">
        <TabLinks label="Type of model" tabs={[undefined, ...ORDER].map(tab)} />
        <SearchInput label="Search models" value={search} onSearch={(text) => setUrl({ search: text })} w={260} />
      </Group>
      <Section flush>
        <Loaded query={library} rows={6}>
          {() =>
            shown.length ? (
              <ListTable highlightOnHover horizontalSpacing="md" aria-label="Models">
                <Table.Tbody>
                  {shown.map((model) => (
                    <Row key={model.id} model={model} />
                  ))}
                </Table.Tbody>
              </ListTable>
            ) : (
              <Empty
                title={search ? "No model matches" : "Nothing here yet"}
                action={edits && <Button onClick={() => setUrl({ new: type ?? "bpmn" })}>Create one</Button>}
              />
            )
          }
        </Loaded>
      </Section>
      {edits && (
        <>
          <Text size="xs" c="dimmed">
            Drop BPMN, CMMN, DMN, form, agent, connection or Gate rule files anywhere on this page. A spreadsheet of
            steps becomes a process:{" "}
            <Anchor href={apiUrl("/models/steps-template")} download inherit underline="always">
              download the template
            </Anchor>
            .
          </Text>
          <Dropzone.FullScreen
            onDrop={(files) => upload.mutate(files)}
            inputProps={{ "aria-label": "Drop files to import" }}
          >
            <Empty icon={IconUpload} title="Drop to import as drafts" />
          </Dropzone.FullScreen>
          {pending && (
            <ImportReport
              report={pending.report}
              busy={add.isPending}
              onImport={(convert) => add.mutate({ files: pending.files, convert })}
              onClose={() => setPending(null)}
            />
          )}
          {creating && creating in TYPES && (
            <NewModel type={creating as ModelType} onClose={() => setUrl({ new: null })} />
          )}
        </>
      )}
    </Page>
  );
}
