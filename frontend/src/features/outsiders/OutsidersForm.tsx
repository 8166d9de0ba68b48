import { Button, Card, Stack, Text, ThemeIcon, Title } from "@mantine/core";
import { IconCheck, IconInfoCircle } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import { accepted, ApiError, unreachable } from "../../api/client";
import { parseJson, toJson } from "../../api/json";
import type { Values } from "../../api/types";
import { WORKSPACE } from "../../api/workspace";
import { CaseFiles, Loading, useKept, useTitle } from "../../ui";
import { Entry } from "../forms";
import classes from "./Outsiders.module.css";

type Shown = { name: string; form: Values; editable: string[][]; variables: Values; max_file_bytes: number };
type Receipt = { reference?: string };
type Props = {
  path: string;
  /** A link's code, or the random name of this visit. */
  code: string;
  /** Begins another visit. */
  again?: () => void;
};

/** One form, for someone with no account. */
export function OutsidersForm({ path, code, again }: Props) {
  const [url, headers] = [`/api/public/${WORKSPACE}/${path}`, { "Kirto-Code": code }];
  async function ask<T>(body?: Values): Promise<T> {
    const sending = body && { method: "POST", body: toJson(body) };
    const options = { ...sending, headers: { ...headers, "Content-Type": "application/json" } };
    const reply = await fetch(url, options).catch(() => Promise.reject(unreachable()));
    return parseJson<T>(await (await accepted(reply)).text());
  }
  const [receipt, keepReceipt] = useKept<Receipt>(`receipt/${code}`);
  const [ended, setEnded] = useState<ApiError>();
  const shown = useQuery({
    queryKey: ["outsiders", url, code],
    queryFn: () => ask<Shown>(),
    enabled: !receipt,
    staleTime: Infinity,
    retry: false,
  });
  useTitle(shown.data?.name ?? "Form");

  async function submit(variables: Values) {
    try {
      keepReceipt(await ask<Receipt>({ variables }));
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 410)) throw error;
      setEnded(error);
    }
  }

  function content() {
    if (receipt)
      return (
        <Notice good title="Thank you">
          <Text>Your answer has been received. You can close this page.</Text>
          {receipt.reference && (
            <Text>
              Your reference is <b>{receipt.reference}</b>.
            </Text>
          )}
          {again && (
            <Button variant="default" onClick={again}>
              Send another
            </Button>
          )}
        </Notice>
      );
    const failure = ended ?? (shown.data ? null : shown.error);
    if (failure) {
      const { status = 0, problem = {} } = failure instanceof ApiError ? failure : {};
      const answered = problem.reason === "answered";
      return (
        <Notice good={answered} title={answered ? "Thank you" : "This form is not available"}>
          <Text>{failure.message}</Text>
          {![404, 410].includes(status) && (
            <Button variant="default" loading={shown.isFetching} onClick={() => void shown.refetch()}>
              Try again
            </Button>
          )}
        </Notice>
      );
    }
    if (!shown.data) return <Loading rows={4} />;
    const { name, form, editable, variables, max_file_bytes: limit } = shown.data;
    return (
      <Stack>
        <Title order={1} size="h2">
          {name}
        </Title>
        <CaseFiles value={{ door: { url: `${url}/files`, headers, limit } }}>
          <Entry name={code} form={form} editable={editable} values={variables} action="Send" onSubmit={submit} />
        </CaseFiles>
      </Stack>
    );
  }

  return (
    <main className={classes.page}>
      <Card withBorder className={classes.card}>
        {content()}
      </Card>
    </main>
  );
}

function Notice({ good, title, children }: { good: boolean; title: string; children: ReactNode }) {
  return (
    <Stack role="status" align="center" ta="center" py="xl" gap="sm">
      <ThemeIcon size={52} radius="xl" variant="light" color={good ? "green" : "gray"}>
        {good ? <IconCheck size={30} aria-hidden /> : <IconInfoCircle size={30} aria-hidden />}
      </ThemeIcon>
      <Title order={1} size="h2">
        {title}
      </Title>
      {children}
    </Stack>
  );
}
