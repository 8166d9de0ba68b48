import { Button, NativeSelect } from "@mantine/core";
import { Link } from "react-router";

import { useList } from "../../api/queries";
import type { Case } from "../../api/types";
import { Empty, ListStates, stateInWords, useUrlState } from "../../ui";
import { CaseStory } from "../case";
import { keyOf, type Model } from "../editing";
import classes from "./Play.module.css";

/** A model's recorded cases, each opened and replayed without leaving the modeler. */
export default function Recorded({ model }: { model: Model }) {
  const cases = useList<Case>("cases", "/cases", { definition: keyOf(model), brief: true });
  const [url, setUrl] = useUrlState();
  const id = url.case ?? cases.rows[0]?.id;
  const start = model.version && (
    <Button component={Link} to={`/start/${encodeURIComponent(keyOf(model) ?? "")}`}>
      Start a case
    </Button>
  );
  const choices = cases.rows.map((each) => ({
    value: each.id,
    label: `${each.business_key ?? each.id.slice(0, 8)} · version ${each.version} · ${stateInWords(each)}`,
  }));
  return (
    <ListStates
      list={{ ...cases, hasNextPage: false }}
      empty={<Empty title="No case has run on this model" action={start} />}
    >
      <div className={classes.recorded}>
        <div>
          <NativeSelect
            size="xs"
            w={360}
            aria-label="Case"
            data={choices}
            value={id}
            onChange={(event) => setUrl({ case: event.currentTarget.value, step: null, model: null })}
          />
        </div>
        {id && <CaseStory id={id} />}
      </div>
    </ListStates>
  );
}
