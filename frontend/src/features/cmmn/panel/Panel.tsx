import { humanize } from "../../../ui";
import {
  CaseSettings,
  Description,
  extensionOf,
  Fields,
  Foreign,
  Heading,
  Identifier,
  Mappings,
  People,
  Picker,
  Plain,
  Work,
} from "../../bpmn";
import type { Problem } from "../../editing";
import { is } from "../model/moddle";
import { Arguments, Call, Decision, FileItem, Timer } from "./Definitions";
import type { CaseEdit } from "./edit";
import { Completion, Planning, Roles, Rules } from "./Rules";
import { OnPart, Sentry } from "./Sentry";

function titleOf({ node, shown }: CaseEdit): string {
  const work: string | undefined = extensionOf(node, "TaskDefinition")?.type;
  if (is(node.$parent, "Case")) return "Case";
  if (is(node, "OnPart")) return "On-part";
  if (!node.$type.startsWith("cmmn:")) return node.waypoint ? "Connection" : "Diagram";
  const type =
    work === "agent:run" ? "Agent task" : work ? "Connector task" : humanize(node.$type.replace("cmmn:", ""));
  return is(shown, "DiscretionaryItem") ? `Discretionary ${type.toLowerCase()}` : type;
}

function General({ edit }: { edit: CaseEdit }) {
  const { node, shown } = edit;
  const caseNode = is(node.$parent, "Case") ? node.$parent : undefined;
  const rename = (name: string) =>
    edit.together(() => {
      edit.set(shown.name ? shown : (shown.definitionRef ?? shown), { name });
      if (caseNode) edit.set(caseNode, { name });
    });
  return (
    <Fields title="General">
      {!is(node, "Artifact", "Criterion") && (
        <Plain label="Name" value={shown.name || shown.definitionRef?.name || ""} onChange={rename} />
      )}
      {!is(node, "OnPart") && <Identifier edit={edit} node={caseNode ?? shown} label="Id" />}
      <Description
        edit={edit}
        note={is(shown, "DiscretionaryItem") ? "People and agents read this when they choose what to plan." : undefined}
      />
      {caseNode && <Picker label="Start form" kind="form" {...edit.field(caseNode, "kirto:form")} />}
    </Fields>
  );
}

export function Panel({ edit, problems }: { edit: CaseEdit; problems: Problem[] }) {
  const { node, shown } = edit;
  const isItem = node !== shown;
  const plain = node.$type === "cmmn:Task";
  const works = !!extensionOf(node, "TaskDefinition");
  const hint = is(node.$parent, "Case")
    ? "Select an element to set what it does."
    : plain && !works
      ? "Until it is given work, a plain task waits for a person."
      : undefined;
  return (
    <>
      <Heading edit={edit} title={titleOf(edit)} hint={hint} problems={problems} />
      {node.$type.startsWith("cmmn:") && <General edit={edit} />}
      {is(node.$parent, "Case") && <CaseSettings edit={edit} node={node.$parent!} />}
      {is(node, "Criterion") && <Sentry edit={edit} />}
      {is(node, "OnPart") && <OnPart edit={edit} />}
      {is(node, "CaseFileItem") && <FileItem edit={edit} />}
      {is(node, "TimerEventListener") && <Timer edit={edit} />}
      {is(node, "UserEventListener") && (
        <Fields title="Event">
          <Roles edit={edit} node={node} label="Who may raise it" description="Groups of users." />
        </Fields>
      )}
      {is(node, "Task", "PlanFragment") && isItem && <Planning edit={edit} />}
      {is(node, "Task", "Stage", "Milestone", "EventListener") && isItem && <Rules edit={edit} />}
      {is(node, "Stage") && <Completion edit={edit} />}
      {is(node, "HumanTask") && <People edit={edit} />}
      {plain && <Work edit={edit} />}
      {is(node, "ProcessTask", "CaseTask") && <Call edit={edit} />}
      {is(node, "DecisionTask") && <Decision edit={edit} />}
      {((is(shown, "DiscretionaryItem") && (works || is(node, "ProcessTask", "CaseTask"))) || node.inputSchema) && (
        <Arguments edit={edit} />
      )}
      {is(node, "Task") && <Mappings edit={edit} />}
      <Foreign edit={edit} also={[shown, node.sentryRef, is(node.$parent, "Case") ? node.$parent : undefined]} />
    </>
  );
}
