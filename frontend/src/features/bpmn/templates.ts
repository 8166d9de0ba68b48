/** Processes to start from. They have no diagram; the editor lays them out. */

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function process(id: string, name: string, body: string): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<bpmn:definitions xmlns:bpmn="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:kirto="urn:kirto:flow:1" id="Definitions_1" targetNamespace="urn:kirto:models">
  <bpmn:process id="${escaped(id)}" name="${escaped(name)}" isExecutable="true">
    <bpmn:startEvent id="StartEvent_1" />${body}
  </bpmn:process>
</bpmn:definitions>
`;
}

function flow(source: string, target: string, name = "", condition = ""): string {
  const expression =
    condition && `<bpmn:conditionExpression xsi:type="bpmn:tFormalExpression">${condition}</bpmn:conditionExpression>`;
  return `
    <bpmn:sequenceFlow id="to_${target}" ${name && `name="${name}" `}sourceRef="${source}" targetRef="${target}">${expression}</bpmn:sequenceFlow>`;
}

const REVIEW = `
    <bpmn:userTask id="review" name="Review">
      <bpmn:documentation>Set the variable approved to true or false, or give this task a form with that field.</bpmn:documentation>
      <bpmn:extensionElements><kirto:userTask dueIn="P2D" /></bpmn:extensionElements>
    </bpmn:userTask>
    <bpmn:exclusiveGateway id="decided" name="Approved?" default="to_declined" />
    <bpmn:endEvent id="accepted" name="Accepted" />
    <bpmn:endEvent id="declined" name="Declined" />${flow("review", "decided")}${flow("decided", "accepted", "Yes", "approved")}${flow("decided", "declined", "No")}`;

const AGENT = `
    <bpmn:serviceTask id="assess" name="Assess the request">
      <bpmn:extensionElements>
        <kirto:taskDefinition type="agent:run">
          <kirto:input name="prompt" value="\${request}" />
          <kirto:output name="assessment" source="text" />
        </kirto:taskDefinition>
      </bpmn:extensionElements>
    </bpmn:serviceTask>`;

export const blankProcess = (id: string, name: string) => process(id, name, "");
export const approvalProcess = (id: string, name: string) => process(id, name, REVIEW + flow("StartEvent_1", "review"));
export const reviewedAgentProcess = (id: string, name: string) =>
  process(id, name, AGENT + REVIEW + flow("StartEvent_1", "assess") + flow("assess", "review"));
