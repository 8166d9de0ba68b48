import { Button, Checkbox, Group, NativeSelect, Stack, Textarea } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useParams } from "react-router";

import { api, type Page as Listed } from "../../api/client";
import { isNumber, parseJson, toJson } from "../../api/json";
import { useGet } from "../../api/queries";
import { Empty, Loaded, Page, Section, useUrlState } from "../../ui";
import { SideBySide } from "./SideBySide";
import type { Pair } from "./types";

type Recorded = { seq: number; from: string | null; path: (string | number)[]; value: unknown };

const keyOf = ({ seq, path }: Recorded) => `${seq}.${path.join(".")}`;
const textOf = (value: unknown) => (typeof value === "string" ? value : toJson(value));

function labelOf({ seq, from, path }: Recorded): string {
  const name = path.slice(1).join(".") || "result";
  return `${name} (${seq === 1 ? "at the start" : `step ${seq}${from ? `, ${from}` : ""}`})`;
}

/** Text stays text and a number stays a number. Anything else is JSON, or failing that text. */
function read(text: string, like: unknown): { value?: unknown; error?: string } {
  if (typeof like === "string") return { value: text };
  let value: unknown;
  try {
    value = parseJson(text);
  } catch {
    value = text;
  }
  return isNumber(like) && !isNumber(value) ? { error: "Write a number such as 1249.50" } : { value };
}

function Question({ recorded, values }: { recorded: Recorded; values: Recorded[] }) {
  const [url, setUrl] = useUrlState();
  const [text, setText] = useState(url.to === undefined ? textOf(recorded.value) : url.to.slice(1));
  const { error } = read(text, recorded.value);
  return (
    <Stack
      component="form"
      gap="sm"
      pt="xs"
      onSubmit={(event) => {
        event.preventDefault();
        // The leading "=" keeps an empty text in the URL.
        setUrl({ value: keyOf(recorded), to: `=${text}` });
      }}
    >
      <Group align="flex-start">
        <NativeSelect
          label="Recorded value"
          w={340}
          value={keyOf(recorded)}
          data={values.map((each) => ({ value: keyOf(each), label: labelOf(each) }))}
          onChange={(event) => setUrl({ value: event.currentTarget.value, to: null })}
        />
        {typeof recorded.value === "boolean" ? (
          <NativeSelect
            label="Had it been"
            value={text}
            data={["true", "false"]}
            onChange={(event) => setText(event.currentTarget.value)}
          />
        ) : (
          <Textarea
            label="Had it been"
            flex={1}
            autosize
            maxRows={6}
            value={text}
            error={error}
            onChange={(event) => setText(event.currentTarget.value)}
          />
        )}
        <Button type="submit" mt={25} disabled={!!error}>
          Show what follows
        </Button>
      </Group>
      <Checkbox
        label="Assume that people, agents and services would have answered the same"
        description="Otherwise the case stops at the first one whose question is no longer the recorded one."
        checked={!!url.same}
        onChange={(event) => setUrl({ same: event.currentTarget.checked ? "1" : null })}
      />
    </Stack>
  );
}

function Supposing({ id, values }: { id: string; values: Recorded[] }) {
  const [url] = useUrlState();
  const recorded = values.find((each) => keyOf(each) === url.value) ?? values[0]!;
  const answer = useQuery({
    queryKey: ["what-if", id, keyOf(recorded), url.to, url.same],
    enabled: url.to !== undefined,
    queryFn: () =>
      api.post<Pair>(`/cases/${id}/what-if`, {
        seq: recorded.seq,
        path: recorded.path,
        value: read(url.to?.slice(1) ?? "", recorded.value).value,
        same_answers: !!url.same,
      }),
  });
  return (
    <>
      <Section>
        <Question key={keyOf(recorded)} recorded={recorded} values={values} />
      </Section>
      {url.to !== undefined && (
        <Loaded query={answer}>
          {(pair) => <SideBySide pair={pair} title={url.same ? "What if, assuming the same answers" : "What if"} />}
        </Loaded>
      )}
    </>
  );
}

export default function WhatIfPage() {
  const { id = "" } = useParams();
  const values = useGet<Listed<Recorded>>("what-if", `/cases/${id}/what-if`);
  return (
    <Page
      width={1500}
      title="What if"
      description="Change one recorded value and see the path that would have followed. Nothing is called or saved."
      actions={
        <Button component={Link} to={`/cases/${id}`} variant="default">
          Back to the case
        </Button>
      }
    >
      <Loaded query={values}>
        {({ results }) =>
          results.length ? <Supposing id={id} values={results} /> : <Empty title="No value has come into this case" />
        }
      </Loaded>
    </Page>
  );
}
