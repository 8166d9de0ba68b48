import { Alert, Button, Code, FileButton, Group, List, Menu, Modal, Stack, Text } from "@mantine/core";
import { IconChevronDown, IconDownload, IconUpload } from "@tabler/icons-react";
import { useRef, useState } from "react";

import { api, ApiError, type Schemas, send } from "../../api/client";
import { useAction } from "../../api/queries";
import { plural } from "../../ui";
import DecisionView from "./DecisionView";
import { type Column, SheetColumns } from "./SheetColumns";

type Props = { xml: string; decision: string; onImport?: (xml: string) => void };

/** A table out to a spreadsheet and back in. What was read is shown before it replaces anything. */
export function Spreadsheet({ xml, decision, onImport }: Props) {
  const [opened, setOpened] = useState(false);
  const reset = useRef<() => void>(null);
  const download = useAction(async (format: "xlsx" | "csv") => {
    const response = await send("POST", "/decisions/export", { xml, decision, format });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await response.blob());
    link.download =
      /filename="(.*)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1] ?? `decision.${format}`;
    link.click();
    URL.revokeObjectURL(link.href);
  });
  const read = useAction(
    ({ file, columns = [] }: { file: File; columns?: Column[] }) => {
      const body = new FormData();
      body.set("draft", new Blob([xml]), "draft.dmn");
      body.set("decision", decision);
      body.set("file", file);
      for (const { role, type } of columns) {
        body.append("column_roles", role);
        body.append("column_types", type);
      }
      return api.post<Schemas["TableImported"]>("/decisions/import", body);
    },
    { quiet: true },
  );
  const problem = read.error instanceof ApiError ? read.error.problem : undefined;
  const cells = (problem?.cells ?? []) as string[];
  const columns = read.data?.columns ?? (problem?.columns as Column[] | undefined) ?? read.variables?.columns ?? [];

  function close() {
    setOpened(false);
    read.reset();
  }

  return (
    <Group gap={4} wrap="nowrap">
      {onImport && (
        <Button
          size="compact-sm"
          variant="subtle"
          color="gray"
          leftSection={<IconUpload size={15} />}
          onClick={() => setOpened(true)}
        >
          Import table
        </Button>
      )}
      <Menu position="bottom-end">
        <Menu.Target>
          <Button
            size="compact-sm"
            variant="subtle"
            color="gray"
            leftSection={<IconDownload size={15} />}
            rightSection={<IconChevronDown size={14} />}
            loading={download.isPending}
          >
            Export table
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item onClick={() => download.mutate("xlsx")}>Excel workbook (.xlsx)</Menu.Item>
          <Menu.Item onClick={() => download.mutate("csv")}>CSV file (.csv)</Menu.Item>
        </Menu.Dropdown>
      </Menu>
      <Modal opened={opened} onClose={close} title="Import the table from a spreadsheet" size="xl">
        <Stack gap="sm">
          {read.variables && columns.length > 0 && (
            <SheetColumns
              columns={columns}
              onChange={(chosen) => read.mutate({ ...read.variables, columns: chosen })}
            />
          )}
          {read.data ? (
            <>
              <Text size="sm">
                This was read from {read.variables?.file.name}. It replaces the table’s columns and all its rules.
              </Text>
              {read.data.notes.length > 0 && <Alert color="yellow">{read.data.notes.join(" ")}</Alert>}
              <DecisionView xml={read.data.xml} decision={decision} />
            </>
          ) : (
            <Text size="sm">
              Choose an .xlsx or .csv file with headings in its first row and one rule in each row below. The last
              column is the output, unless headings start with <Code>Input:</Code> and <Code>Output:</Code>. Text needs
              no quotes, and an empty cell matches anything.
            </Text>
          )}
          {read.error && (
            <Alert color="red" title={read.error.message}>
              <List size="sm" spacing={4}>
                {cells.map((cell) => (
                  <List.Item key={cell}>{cell}</List.Item>
                ))}
              </List>
            </Alert>
          )}
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={close}>
              Cancel
            </Button>
            <FileButton
              accept=".xlsx,.xlsm,.csv,.tsv,.txt"
              resetRef={reset}
              onChange={(file) => {
                if (file) read.mutate({ file });
                reset.current?.();
              }}
            >
              {(props) => (
                <Button {...props} variant={read.data ? "default" : "filled"} loading={read.isPending}>
                  {read.data ? "Choose another file" : "Choose a file"}
                </Button>
              )}
            </FileButton>
            {read.data && (
              <Button
                onClick={() => {
                  onImport?.(read.data.xml);
                  close();
                }}
              >
                Replace with {plural(read.data.rules, "rule")}
              </Button>
            )}
          </Group>
        </Stack>
      </Modal>
    </Group>
  );
}
