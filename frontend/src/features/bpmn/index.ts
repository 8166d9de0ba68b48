import { lazy } from "react";

export { type DiagramProps, Drawing } from "./Drawing";
export { drawIcon } from "./icons";
export { extensionOf, kirto, type Node } from "./moddle";
export { Mappings, People } from "./panel/Activities";
export { CaseSettings } from "./panel/CaseSettings";
export { Description, Heading, Identifier } from "./panel/common";
export { CalendarPicker } from "./panel/Deadlines";
export { Edit, editingModule } from "./panel/edit";
export { Choice, Expression, Fields, Flag, Picker, Plain } from "./panel/fields";
export { Foreign } from "./panel/Foreign";
export { Work } from "./panel/Work";
export { approvalProcess, blankProcess, reviewedAgentProcess } from "./templates";
export { Workbench } from "./Workbench";

export const BpmnDiagram = lazy(() => import("./Diagram"));
export const BpmnEditor = lazy(() => import("./Editor"));
