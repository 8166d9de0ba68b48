import { Alert, Divider, ScrollArea, Stack, Text, Title } from "@mantine/core";
import { useEffect, useEffectEvent, useId, useMemo, useRef, useState } from "react";

import { useUser } from "../../api/session";
import { Loading, useUrlState } from "../../ui";
import { type EditorProps, useReplaced, useSuggestions } from "../editing";
import { Completion } from "./completion";
import DecisionView from "./DecisionView";
import classes from "./Editor.module.css";
import { Mistakes } from "./Mistakes";
import { elementsOf, keyOf, nameOf, parseXml, tableOf } from "./outline";
import { Parts } from "./Parts";
import { Spreadsheet } from "./Spreadsheet";
import { type Finding, matchedIn, type Typed, useTrial } from "./trial";
import { Findings, TryPanel } from "./TryPanel";
import { GRAPH, useCanvas } from "./useCanvas";

/** dmn-js redraws its rows as it likes, so they are lit by position from a style sheet. */
function lighting(id: string, matched: number[], findings: Finding[]): string {
  const rows = (rules: number[], cell: string, style: string) =>
    rules.length
      ? `#${CSS.escape(id)} .tjs-table > tbody > tr:is(${rules.map((rule) => `:nth-child(${rule})`).join()}) > ${cell} { ${style} }`
      : "";
  const marked = (kind: string) => findings.flatMap((finding) => (finding.kind === kind ? finding.rules : []));
  return [
    rows(matched, "td", "background: var(--selected)"),
    rows(marked("overlap"), "td:first-child", "box-shadow: inset 3px 0 var(--mantine-color-yellow-5)"),
    rows(marked("unreadable"), "td:first-child", "box-shadow: inset 3px 0 var(--mantine-color-error)"),
    rows(matched, "td:first-child", "background: var(--mantine-primary-color-filled); color: white"),
  ].join("\n");
}

/** The decision that nothing else in the file requires. */
function topOf(root: Element): Element | undefined {
  const required = new Set(
    [...root.querySelectorAll("requiredDecision")].map((each) => each.getAttribute("href")?.split("#")[1]),
  );
  return elementsOf(root).find((each) => each.localName === "decision" && !required.has(keyOf(each)));
}

export default function Editor(props: EditorProps) {
  const { content, onChange, onReplace, readOnly = false, focus } = props;
  const [loaded, setLoaded] = useState({ content });
  useReplaced(props, (next) => setLoaded({ content: next }));
  const [selected, onSelect] = useState<string>();
  const [typed, setTyped] = useState<Typed>({});
  const host = useRef<HTMLDivElement>(null);
  const id = useId();
  const [completion] = useState(() => new Completion());
  const tries = useUser().can("modeler", "operator");
  const root = useMemo(() => parseXml(content), [content]);
  const elements = elementsOf(root);
  const [first] = useState(elements.length === 1 ? keyOf(elements[0]) : GRAPH);
  const [{ decision: wanted = first }, setUrl] = useUrlState();
  const find = (key: string | undefined) => elements.find((each) => keyOf(each) === key);
  const { manager, view, lossy, error } = useCanvas(host, {
    ...{ loaded, readOnly, completion, wanted, onChange, onReplace, onSelect },
    // The graph also stands behind a decision that dmn-js has no view for.
    onOpen: (opened) => (opened !== GRAPH || !viewless) && setUrl({ decision: opened }),
  });
  const viewless: boolean = Boolean(find(wanted) && manager && !manager.getViews().some((each) => each.id === wanted));
  const opened = find(viewless ? wanted : view?.type === "drd" ? undefined : view?.id);
  const subject = view && (opened ?? find(selected) ?? topOf(root));
  const key = subject && keyOf(subject);
  const { needs, checked, findings, tried, error: refusal } = useTrial(content, tries ? key : undefined, typed);
  const matched = matchedIn(tried, key);
  const isFaulty = props.problems?.some(({ element, severity }) => element === key && severity === "error");
  const { variables } = useSuggestions(readOnly ? undefined : props.modelId, opened && key, props.problems);
  useEffect(() => completion.offer(variables), [completion, variables]);

  const reveal = useEffectEvent((element: string | null) =>
    setUrl({ decision: find(element ?? undefined) ? element : GRAPH }),
  );
  useEffect(() => {
    // After the commit, since a change of address renders at once.
    if (focus) queueMicrotask(() => reveal(focus.element));
  }, [focus]);

  function show(rule: number) {
    setUrl({ decision: key });
    host.current?.querySelector(`.tjs-table > tbody > tr:nth-child(${rule})`)?.scrollIntoView({ block: "center" });
  }

  return (
    <div className={classes.editor} data-alone={!tries || undefined}>
      <div className={classes.bar}>
        <Parts elements={elements} opened={opened} onOpen={(decision) => setUrl({ decision })} />
        {tries && opened && tableOf(opened) && (
          <Spreadsheet xml={content} decision={keyOf(opened)} onImport={readOnly ? undefined : onReplace} />
        )}
      </div>
      <div className={classes.stage}>
        {error && (
          <Alert color="red" m="md" title="The file cannot be shown">
            {error.message}
          </Alert>
        )}
        {lossy && (
          <Alert color="yellow" radius={0} py="xs">
            This file has parts that are not DMN, and that the editor would lose. You can try it and publish it here,
            and edit it in the tool that made it.
          </Alert>
        )}
        {viewless && (
          <ScrollArea p="lg">
            <DecisionView xml={content} decision={wanted} matched={matched} />
            {!readOnly && !lossy && (
              <Text size="xs" c="dimmed" mt="sm">
                This kind of expression cannot be edited here. It is kept as it is while you edit the rest of the file.
              </Text>
            )}
          </ScrollArea>
        )}
        <style>{opened ? lighting(id, matched, findings) : ""}</style>
        <div ref={host} id={id} className={classes.canvas} data-view={view?.type} hidden={viewless} />
      </div>
      <Stack component="aside" aria-label="Try and check" data-trial className={classes.side} gap="sm">
        <Mistakes
          host={host}
          xml={content}
          problems={props.problems?.filter(({ element }) => element === key || !find(element ?? undefined)) ?? []}
          onReplace={readOnly ? undefined : onReplace}
        />
        <Title order={2} size="h4">
          {subject ? `Try ${nameOf(subject)}` : "Try it"}
        </Title>
        {view && !subject && (
          <Text size="xs" c="dimmed">
            Add a decision to the graph, and try it here.
          </Text>
        )}
        {subject && !needs && !refusal && <Loading />}
        <TryPanel needs={needs ?? []} typed={typed} onType={setTyped} tried={tried} error={refusal} />
        {needs && tableOf(subject) && (checked.length + findings.length > 0 || !isFaulty) && (
          <>
            <Divider my={4} color="var(--line)" />
            <Findings checked={checked} findings={findings} onShow={show} />
          </>
        )}
      </Stack>
    </div>
  );
}
