/** Each editor and diagram loads when it is first needed. */
import { type ComponentType, lazy } from "react";

import type { DiagramProps } from "../bpmn/Drawing";
import type { EditorProps } from "./editor";
import type { ModelType } from "./library";

export const EDITORS: Record<ModelType, ComponentType<EditorProps>> = {
  bpmn: lazy(() => import("../bpmn/Editor")),
  cmmn: lazy(() => import("../cmmn/Editor")),
  dmn: lazy(() => import("../dmn/Editor")),
  form: lazy(() => import("../forms/Editor")),
  agent: lazy(() => import("../agents/Editor")),
  connection: lazy(() => import("../connections/Editor")),
};

export const DIAGRAMS: Partial<Record<ModelType, ComponentType<DiagramProps>>> = {
  bpmn: lazy(() => import("../bpmn/Diagram")),
  cmmn: lazy(() => import("../cmmn/Diagram")),
};
