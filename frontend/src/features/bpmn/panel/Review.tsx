/** Which agent step a person's task reviews, and when the task may be passed without them. */
import { Anchor, Text } from "@mantine/core";
import { Link } from "react-router";

import { extensionOf, labelOf, type Node } from "../moddle";
import type { Edit } from "./edit";
import { Choice, Expression, Fields, Flag, Plain } from "./fields";

/** The process or the case that a node is in. */
function modelOf(node: Node | undefined): Node | undefined {
  return !node || /:(Process|Case)$/.test(node.$type) ? node : modelOf(node.$parent);
}

export function Review({ edit }: { edit: Edit }) {
  const settings = extensionOf(edit.node, "UserTask");
  const [reviews, autonomy]: [string, Node | undefined] = [settings?.reviews ?? "", settings?.autonomy];
  const model = modelOf(edit.node);
  const steps = edit.agentSteps().filter((step) => modelOf(step) === model);
  if (!steps.length && !reviews && !autonomy) return null;

  const choose = (id: string) =>
    edit.together(() => edit.set(edit.extension("UserTask"), { reviews: id, ...(!id && { autonomy: "" }) }));
  const grant = (on: boolean) =>
    edit.set(settings!, {
      autonomy: on ? edit.create("kirto:Autonomy", settings!, { agreement: "0.9", sample: "0.1" }) : "",
    });
  return (
    <Fields title="Review of an agent">
      <Choice
        label="Agent step it reviews"
        description="What the person changes or rejects goes on that step's scorecard."
        options={steps.map((step) => ({ value: step.id, label: step.name || labelOf(step.definitionRef ?? step) }))}
        value={reviews}
        onChange={choose}
      />
      {(reviews || autonomy) && (
        <Flag label="Pass it without a person, once the agent has earned that" checked={!!autonomy} onChange={grant} />
      )}
      {autonomy && (
        <>
          <Plain
            label="Agreement"
            placeholder="0.9"
            description="What the reviews must show, from 0 to 1. It takes 35 agreements in a row to show 0.9."
            {...edit.field(autonomy, "agreement")}
          />
          <Plain
            label="Spot checks"
            placeholder="0.1"
            description="The share that a person checks all the same."
            {...edit.field(autonomy, "sample")}
          />
          <Expression label="Only when" placeholder="=amount < 500" {...edit.field(autonomy, "when")} />
          <Expression
            label="Segment"
            placeholder="=supplier"
            description="Each of its values earns autonomy separately."
            {...edit.field(autonomy, "segment")}
          />
          {settings?.approves && (
            <Text size="xs" c="dimmed">
              A task that is passed gives no approval, so a step that needs one will not run.
            </Text>
          )}
        </>
      )}
      {reviews && model && (
        <Anchor
          component={Link}
          to={`/insights/scorecards?${new URLSearchParams({ definition: model.id, element: reviews })}`}
          size="xs"
          ta="right"
          underline="always"
        >
          Open its scorecard
        </Anchor>
      )}
    </Fields>
  );
}
