import { Anchor, Button, Group, Pill, Table, Text } from "@mantine/core";
import { IconListDetails, IconPlus, IconSearch } from "@tabler/icons-react";
import { Link, useNavigate } from "react-router";

import { useList } from "../../api/queries";
import { useUser } from "../../api/session";
import type { Case } from "../../api/types";
import {
  CaseStatus,
  DayInput,
  dayStart,
  duration,
  Empty,
  ListStates,
  ListTable,
  Page,
  reference,
  Section,
  Time,
  useUrlState,
} from "../../ui";
import {
  AddFilter,
  ColumnsMenu,
  type Field,
  FilterChips,
  inWords,
  isNumeric,
  SavedViews,
  SortHeading,
  useColumns,
  useConditions,
  valueIn,
} from "../lists";
import { isPlan } from "../plans";
import { CaseFilters } from "./CaseFilters";
import { Export } from "./Export";
import { useElementNames } from "./useElementNames";

export default function Cases() {
  const user = useUser();
  const navigate = useNavigate();
  const [{ from, to, status, sort, about, ...url }, setUrl] = useUrlState();
  const days = { started_after: dayStart(from), started_before: dayStart(to, 1) };
  const filters = { ...url, ...useConditions(), ...days, state: status, columns: undefined };
  const filtered = Object.values(filters).some(Boolean);
  const query = { ...filters, sort };
  const cases = useList<Case>("cases", "/cases", query);
  const columns = useColumns(cases.rows);
  const hasTargets = cases.rows.some(({ due }) => due) || sort === "due" || sort === "-due";

  const start = user.can("participant", "modeler", "operator") && (
    <Button component={Link} to="/start" leftSection={<IconPlus size={16} />}>
      Start a case
    </Button>
  );
  const clear = (
    <Button variant="subtle" px="xs" onClick={() => void navigate("/cases")}>
      Clear the filters
    </Button>
  );
  const empty = filtered ? (
    <Empty icon={IconSearch} title="No case matches" action={clear} />
  ) : (
    <Empty icon={IconListDetails} title="No cases yet" action={start}>
      A case is one run of a process, with a record of all that happened in it.
    </Empty>
  );
  return (
    <Page
      title="Cases"
      width={columns.all.length ? 1680 : undefined}
      description={
        user.can("modeler", "operator", "auditor") ? undefined : "The cases that you started or have a task in."
      }
      actions={
        <>
          {filtered && cases.rows.length > 0 && clear}
          <Export path="/cases" name="cases" query={query} />
          {user.may("READ_ALL_CASES") && (
            <Button component={Link} to="/recall" variant="default">
              Recall
            </Button>
          )}
          {start}
        </>
      }
    >
      <CaseFilters>
        <DayInput label="Started from" word="From" value={from} onChange={(from) => setUrl({ from })} />
        <DayInput label="Started up to" word="To" value={to} onChange={(to) => setUrl({ to })} />
      </CaseFilters>
      <Group gap={6} my={-4}>
        <SavedViews list="cases" />
        <ColumnsMenu columns={columns} />
        <AddFilter columns={columns} />
        <FilterChips columns={columns} />
        {url.row && (
          <Pill
            size="md"
            bg="var(--selected)"
            withRemoveButton
            removeButtonProps={{ "aria-label": "Remove the report's filter", "aria-hidden": false, tabIndex: 0 }}
            onRemove={() => setUrl({ row: null, figure: null, about: null })}
          >
            {about || "From a report"}
          </Pill>
        )}
      </Group>
      <Section flush>
        <ListStates list={cases} empty={empty}>
          <ListTable
            minWidth={820 + 90 * columns.shown.length + (hasTargets ? 150 : 0)}
            highlightOnHover
            highlightOnHoverColor="var(--hover)"
          >
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Case</Table.Th>
                {columns.shown.map((field) => (
                  <Table.Th key={field.name} ta={isNumeric(field) ? "right" : undefined} data-heading={field.label}>
                    <SortHeading by={`field.${field.name}`} label={field.label} />
                  </Table.Th>
                ))}
                {hasTargets && (
                  <Table.Th data-heading="Target">
                    <SortHeading by="due" label="Target" />
                  </Table.Th>
                )}
                {["Definition", "Status", "Waiting at", "Started by", "Started", "Took"].map((heading) => (
                  <Table.Th key={heading}>{heading}</Table.Th>
                ))}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {cases.rows.map((row) => (
                <Row key={row.id} row={row} fields={columns.shown} hasTargets={hasTargets} />
              ))}
            </Table.Tbody>
          </ListTable>
        </ListStates>
      </Section>
    </Page>
  );
}

function Row({ row, fields, hasTargets }: { row: Case; fields: Field[]; hasTargets: boolean }) {
  const navigate = useNavigate();
  const places = [...new Set([...row.incidents.map(({ element }) => element), ...row.waiting])];
  const names = useElementNames(places.length ? row.definition : undefined, row.version);
  const waiting = [
    ...new Set(places.map((id) => names.get(id) ?? (isPlan(row) && names.size ? "A step of the plan" : id))),
  ];
  return (
    <Table.Tr
      style={{ cursor: "pointer" }}
      onClick={(event) => !(event.target as Element).closest("a") && void navigate(`/cases/${row.id}`)}
    >
      <Table.Td miw={150} maw={300} style={{ overflowWrap: "anywhere" }}>
        <Anchor component={Link} to={`/cases/${row.id}`} size="sm" fw={560}>
          {reference(row)}
        </Anchor>
      </Table.Td>
      {fields.map((field) => (
        <Table.Td key={field.name} maw={240} ta={isNumeric(field) ? "right" : undefined}>
          <Text
            size="sm"
            truncate={field.type !== "text"}
            lineClamp={field.type === "text" ? 2 : undefined}
            title={valueIn(row, field)}
            style={{ fontVariantNumeric: isNumeric(field) ? "tabular-nums" : undefined }}
          >
            {valueIn(row, field)}
          </Text>
        </Table.Td>
      ))}
      {hasTargets && <Table.Td style={{ whiteSpace: "nowrap" }}>{inWords(row.due, "dateTime")}</Table.Td>}
      <Table.Td maw={260}>
        <Text size="sm">
          {row.name}{" "}
          <Text span size="xs" c="dimmed">
            v{row.version}
          </Text>
        </Text>
      </Table.Td>
      <Table.Td>
        <CaseStatus row={row} />
      </Table.Td>
      <Table.Td maw={300}>
        <Text size="sm" lineClamp={2} title={waiting.join(", ")}>
          {row.erased_at ? "Erased" : waiting.join(", ")}
        </Text>
      </Table.Td>
      <Table.Td c="dimmed" maw={200}>
        {row.starter}
      </Table.Td>
      <Table.Td c="dimmed">
        <Time value={row.started_at} />
      </Table.Td>
      <Table.Td c="dimmed" style={{ whiteSpace: "nowrap" }}>
        {row.ended_at && duration((Date.parse(row.ended_at) - Date.parse(row.started_at)) / 1000)}
      </Table.Td>
    </Table.Tr>
  );
}
