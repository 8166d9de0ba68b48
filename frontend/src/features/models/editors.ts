import type { ComponentType } from "react";

import { AgentEditor } from "../agents";
import { BpmnEditor } from "../bpmn";
import { CalendarEditor } from "../calendars";
import { CmmnEditor } from "../cmmn";
import { ConnectionEditor } from "../connections";
import { DmnEditor } from "../dmn";
import type { EditorProps, ModelType } from "../editing";
import { FormEditor } from "../forms";
import { RulesEditor } from "../rules";

/** Each editor loads when it is first shown. */
export const EDITORS: Record<ModelType, ComponentType<EditorProps>> = {
  bpmn: BpmnEditor,
  cmmn: CmmnEditor,
  dmn: DmnEditor,
  form: FormEditor,
  agent: AgentEditor,
  connection: ConnectionEditor,
  calendar: CalendarEditor,
  gate: RulesEditor,
};
