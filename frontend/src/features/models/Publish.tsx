import { Alert, Button, Checkbox, Group, Modal, Stack, Text, TextInput } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, type Schemas } from "../../api/client";
import { showDone, useAction } from "../../api/queries";
import { useUser } from "../../api/session";
import { Failure, Loaded, Loading, plural } from "../../ui";
import { BacktestOffer } from "../backtest";
import { EvaluationOffer } from "../evaluations";
import { DIAGRAMS } from "../diagrams";
import type { Draft, Focus } from "../editing";
import { AlongDraft } from "./AlongDraft";
import { Difference } from "./Difference";
import { MendedAgent } from "./MendedAgent";
import { ShareInput } from "./OnShare";
import { Problems } from "./Problems";
import { ReplacedFile } from "./ReplacedFile";
import { referenceTo } from "./Retire";
import { ScenarioResults } from "./ScenarioResults";
import { useVersionContent, useVersions } from "./versions";

type Props = { draft: Draft; onClose: () => void; onPublished: () => void; onPick: (focus: Focus) => void };

function useTicks<T>() {
  const [ticked, setTicked] = useState<T[]>([]);
  const tick = (item: T, on: boolean) => setTicked([...ticked.filter((each) => each !== item), ...(on ? [item] : [])]);
  return [ticked, tick] as const;
}

export function Publish({ draft: { model, content, saving }, onClose, onPublished, onPick }: Props) {
  const [note, setNote] = useState("");
  const [{ signOff }, navigate] = [useUser(), useNavigate()];
  const latest = useVersions(model.id).data?.results.find(({ tried }) => !tried);
  const published = useVersionContent(model.id, latest);
  const [agreed, agree] = useTicks<number>();
  const [added, add] = useTicks<number>();
  const [without, leaveOut] = useTicks<number>();
  const [share, setShare] = useState<number>();
  const [kept, keep] = useTicks<string>();
  const path = `/models/${model.id}/publish`;
  const preview = useQuery({
    queryKey: ["models", path, model.revision, added, without],
    queryFn: () => api.get<Schemas["Publication"]>(path, { along: added.map(String), without: without.map(String) }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const { problems = [], changed = [], together = [], scenarios = [], left_behind = [], version } = preview.data ?? {};

  const related = [...new Map(problems.map((problem) => [problem.model, problem])).values()].flatMap(
    ({ model: id, replaces, file }) => (id === null || id === model.id ? [] : [{ id, replaces, file }]),
  );
  const others = related.flatMap(({ id, replaces, file }) => (replaces ? [{ id, name: replaces, file }] : []));
  const offered = changed.map(({ id }) => id);
  const agents = [...new Set([...added, ...related.flatMap(({ id, replaces }) => (replaces ? [] : [id]))])];
  const needed = together.filter(({ id }) => !offered.includes(id) && !added.includes(id));
  const retires = left_behind
    .filter((each) => !each.users.length && !kept.includes(referenceTo(each)))
    .map(referenceTo);
  const shown = problems.filter(({ message }) => !left_behind.some(({ warning }) => warning === message));
  const errors = shown.filter(({ severity, model: id }) => severity === "error" && !agreed.includes(id!)).length;
  const own = model.changed || model.replaced || model.retired;
  const ready = errors === 0 && saving.state === "saved" && preview.isSuccess && !preview.isPlaceholderData;

  const request = {
    revision: model.revision,
    note,
    retires,
    share,
    replaces: others.filter(({ id }) => agreed.includes(id)).map(({ name }) => name),
    along: together.map(({ id, revision }) => ({ id, revision })),
  };
  const publish = useAction(() => api.post<Schemas["Deployment"] | Schemas["Proposal"]>(path, request), {
    refresh: ["models", "proposals"],
    quiet: true,
    onSuccess: (made) => {
      if ("status" in made) return void navigate(`/proposals/${made.id}`);
      showDone(`${model.name} is published${share ? ` for ${share}% of new cases` : ""}`);
      onPublished();
    },
  });
  const separate = useAction(() => api.post(`/models/${model.id}/own-ids`, { revision: model.revision }), {
    refresh: ["models"],
    done: `${model.name} has an id of its own, and can be published`,
    onSuccess: onPublished,
  });
  // No case pins a file of Gate's rules.
  const pinned = model.type !== "gate";
  const failing = scenarios.some((each) => each.failure);
  const verb = signOff ? "Propose" : "Publish";
  const action = others.length
    ? `Replace and ${verb.toLowerCase()}`
    : own && version
      ? `${verb} version ${version}`
      : verb;

  return (
    <Modal
      opened
      onClose={onClose}
      title={`${verb} ${model.name}`}
      size={(latest || others.length) && DIAGRAMS[model.type] ? 1180 : "lg"}
    >
      <Stack>
        {preview.isPending && <Loading />}
        {preview.error && <Failure error={preview.error} />}
        {shown.length > 0 && (
          <Alert
            color={errors ? "red" : "yellow"}
            title={errors ? `${plural(errors, "problem")} to mend first` : "Worth a look"}
          >
            <Problems problems={shown} filename={model.filename} onPick={onPick} />
          </Alert>
        )}
        <ScenarioResults model={model.id} scenarios={scenarios} />
        {others.some(({ file }) => file === model.filename) && (
          <Button
            variant="light"
            w="fit-content"
            disabled={saving.state !== "saved"}
            loading={separate.isPending}
            onClick={() => separate.mutate()}
          >
            Keep both: give this one its own id
          </Button>
        )}
        {others.map(({ id, name, file }) => (
          <ReplacedFile
            key={id}
            id={id}
            filename={name}
            draft={file === model.filename ? { type: model.type, content } : null}
            agreed={agreed.includes(id)}
            onAgree={(agrees) => agree(id, agrees)}
          />
        ))}
        {left_behind.map((each) => (
          <Checkbox
            key={referenceTo(each)}
            label={`Retire the ${each.kind} ${each.key}, which its file no longer defines`}
            description={
              each.users.length
                ? `It stays live, since it is used by ${each.users.join(", ")}.`
                : "Otherwise it stays live under that id. Running cases go on either way."
            }
            disabled={each.users.length > 0}
            checked={retires.includes(referenceTo(each))}
            onChange={(event) => keep(referenceTo(each), !event.currentTarget.checked)}
          />
        ))}
        {latest && model.changed && !model.replaced && (
          <Loaded query={published}>
            {(before) => (
              <Difference
                type={model.type}
                before={{ label: `Version ${latest.version}`, content: before.content }}
                after={{ label: "This draft", content }}
              />
            )}
          </Loaded>
        )}
        {!own && <Text size="sm">{model.name} itself has no unpublished changes.</Text>}
        {!latest && version === 1 && others.length === 0 && <Text size="sm">This will be the first version.</Text>}
        {changed.map((each) => (
          <AlongDraft
            key={each.id}
            model={each}
            why="Play uses these changes. Real cases get them only if they are published."
            chosen={!without.includes(each.id)}
            onChoose={(chosen) => leaveOut(each.id, !chosen)}
          />
        ))}
        {agents
          .filter((id) => !offered.includes(id))
          .map((id) => (
            <MendedAgent key={id} id={id} chosen={added.includes(id)} onChoose={(chosen) => add(id, chosen)} />
          ))}
        {needed.length > 0 && (
          <Text size="sm">Published with it, since it needs them: {needed.map((each) => each.name).join(", ")}.</Text>
        )}
        {latest && pinned && <BacktestOffer model={model} along={together.map(({ id }) => id)} ready={ready} />}
        {latest && pinned && <EvaluationOffer model={model} />}
        {latest && pinned && <ShareInput value={share} onChange={setShare} />}
        <TextInput
          label="Note"
          placeholder="What changed, and why"
          data-autofocus
          value={note}
          onChange={(event) => setNote(event.currentTarget.value)}
        />
        {publish.error && <Alert color="red">{publish.error.message}</Alert>}
        <Group justify="space-between">
          <Text size="xs" c="dimmed">
            {signOff
              ? "Nothing changes until another modeler signs it off. The proposal comes with its evidence."
              : !pinned
                ? "Gate applies it within seconds, also to the calls of running cases."
                : `${share ? `${share}% of new` : "New"} cases use the new version. Running cases keep theirs.`}
          </Text>
          <Button
            color={failing ? "red" : undefined}
            disabled={!ready || !(own || together.length || retires.length)}
            loading={publish.isPending}
            onClick={() => publish.mutate()}
          >
            {failing ? `${action} anyway` : action}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
