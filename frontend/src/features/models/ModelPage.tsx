import { Button, Group, Modal, Text } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { Suspense, useState } from "react";
import { Link, useParams } from "react-router";

import { useUser } from "../../api/session";
import { Loaded, Loading, useTitle, useUrlState } from "../../ui";
import { Fixing, type Focus, openDraft, type Opened, PHONE, type Problem, useDraft } from "../editing";
import { Play, Recorded } from "../play";
import { Design } from "./Design";
import { Fix } from "./Fix";
import classes from "./ModelPage.module.css";
import { Publish } from "./Publish";
import { Toolbar } from "./Toolbar";
import { Versions } from "./Versions";

function Workbench({ opened, reopen }: { opened: Opened; reopen: () => void }) {
  const draft = useDraft(opened);
  const { model, saving } = draft;
  const edits = useUser().can("modeler");
  const [{ view = "design" }, setUrl] = useUrlState();
  const [publishing, setPublishing] = useState(false);
  const [focus, setFocus] = useState<Focus | null>(null);
  const [fixing, setFixing] = useState<Problem>();
  const phone = useMediaQuery(PHONE);
  useTitle(model.name);

  function fix(problem: Problem) {
    setPublishing(false);
    setUrl({ view: null });
    setFixing(problem);
  }

  function pick(picked: Focus) {
    setPublishing(false);
    setUrl({ view: null });
    setFocus(picked);
  }

  function restore(content: string) {
    draft.replace(content);
    setUrl({ view: null, version: null, against: null });
  }

  function publish() {
    void draft.flush();
    setPublishing(true);
  }

  return (
    <Fixing value={edits && !phone && model.type.endsWith("mn") ? fix : undefined}>
      <div className={classes.page}>
        <Toolbar draft={draft} view={view} onPublish={publish} onPick={pick} />
        <div className={classes.body}>
          <Suspense fallback={<Loading />}>
            {view === "versions" ? (
              <Versions draft={draft} onRestore={edits ? restore : undefined} />
            ) : view === "play" ? (
              <Play draft={draft} />
            ) : view === "recorded" ? (
              <Recorded model={model} />
            ) : (
              <Design draft={draft} focus={focus} />
            )}
          </Suspense>
        </div>
        {publishing && (
          <Publish draft={draft} onClose={() => setPublishing(false)} onPublished={reopen} onPick={pick} />
        )}
        {fixing && <Fix draft={draft} problem={fixing} onClose={() => setFixing(undefined)} />}
        {saving.state === "conflict" && (
          <Modal
            opened
            onClose={reopen}
            title={saving.deleted ? "This draft was deleted" : "Someone else changed this draft"}
            closeOnClickOutside={false}
            closeOnEscape={!saving.deleted}
            withCloseButton={!saving.deleted}
          >
            <Text size="sm">{saving.message} Nothing is lost: your work is saved as a copy in the library.</Text>
            <Group justify="flex-end" mt="md">
              {!saving.deleted && (
                <Button variant="default" onClick={reopen}>
                  Load their draft
                </Button>
              )}
              <Button component={Link} to={`/models/${saving.copy}`}>
                Open my copy
              </Button>
            </Group>
          </Modal>
        )}
      </div>
    </Fixing>
  );
}

export default function ModelPage() {
  const { id } = useParams();
  const { username } = useUser();
  // Never fetched again behind the editor's back, and never shown from a cache.
  const query = useQuery({
    queryKey: ["draft", id],
    queryFn: () => openDraft(username, Number(id)),
    gcTime: 0,
    staleTime: Infinity,
  });
  return (
    <Loaded query={query}>
      {(opened) => (
        <Workbench key={`${opened.id} ${query.dataUpdatedAt}`} opened={opened} reopen={() => void query.refetch()} />
      )}
    </Loaded>
  );
}
