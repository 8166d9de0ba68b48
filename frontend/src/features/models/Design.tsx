import { useMediaQuery } from "@mantine/hooks";
import { useLayoutEffect, useMemo } from "react";

import { useUser } from "../../api/session";
import { type Draft, finishTyping, type Focus, PHONE, useUndoKeys } from "../editing";
import { EDITORS } from "./editors";
import { Renames } from "./Renames";

/** The draft in its editor. On a phone it can only be read. */
export function Design({ draft, focus }: { draft: Draft; focus: Focus | null }) {
  const { model } = draft;
  const phone = useMediaQuery(PHONE, false, { getInitialValueInEffect: false });
  const edits = useUser().can("modeler") && !phone;
  const problems = useMemo(() => model.problems.filter((problem) => problem.file === model.filename), [model]);
  const Editor = EDITORS[model.type];
  useUndoKeys(draft, edits);
  // A layout effect ends while the editor is still on the page.
  useLayoutEffect(() => () => void finishTyping(), []);
  return (
    <>
      <Editor
        key={String(edits)}
        content={draft.content}
        edition={draft.edition}
        onChange={draft.change}
        onReplace={draft.replace}
        readOnly={!edits}
        problems={problems}
        focus={focus}
        modelId={model.id}
      />
      {edits && <Renames draft={draft} />}
    </>
  );
}
